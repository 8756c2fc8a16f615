"""Where the robot was: correcting the poses of a log, aligning maps, and finding a robot in a map."""

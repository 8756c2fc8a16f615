"""The posterior over what a seat could not see."""

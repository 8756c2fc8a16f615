"""Games written in a line or two."""

from learning.yolo import Game


def game(sprites, rules, endings, mapping=""):
    """From parts separated by semicolons. Each sprite is placed by its first letter."""
    names = [line.split()[0] for line in sprites.split(";")]
    symbols = [". >", *(f"{name[0]} > {name}" for name in names if name != "avatar"), mapping]
    parts = {
        "SpriteSet": sprites,
        "LevelMapping": ";".join(symbols),
        "InteractionSet": rules,
        "TerminationSet": endings,
    }
    return Game(
        "BasicGame\n"
        + "".join(
            f" {section}\n" + "".join(f"  {line.strip()}\n" for line in lines.split(";"))
            for section, lines in parts.items()
        )
    )

"""Writes indirect-object prompts in the manner of Wang et al. 2022, as a table of prompt contrasts.

Two people are named, one of them again as the giver, and the other is the right answer. The corrupted prompt has three
other names in their places. Each name is one token for GPT-2, so both prompts are equally long for it.
"""

import argparse
import random

NAMES = (
    "Alice Anna Carol Clara Diana Emma Grace Helen Julia Karen Laura Linda Maria Nancy Rachel Susan "
    "Adam Brian Carl David Eric Frank George Henry Jacob Kevin Louis Martin Oscar Peter Simon Victor"
)
PLACES = "bakery beach cinema harbor library market museum office park station"
THINGS = "book camera candle letter map pencil sandwich scarf ticket towel"
TEMPLATES = (
    "When {first} and {second} reached the {place}, {giver} handed a {thing} to",
    "After {first} and {second} met at the {place}, {giver} passed a {thing} to",
    "While {first} and {second} waited outside the {place}, {giver} offered a {thing} to",
    "Yesterday {first} and {second} visited the {place}. There {giver} gave a {thing} to",
    "As {first} and {second} were leaving the {place}, {giver} lent a {thing} to",
    "Once {first} and {second} had found the {place}, {giver} showed a {thing} to",
)


def make_row(generator: random.Random, giver_comes_first: bool) -> list[str]:
    receiver, giver, *others = generator.sample(NAMES.split(), 5)
    template = generator.choice(TEMPLATES)
    setting = {"place": generator.choice(PLACES.split()), "thing": generator.choice(THINGS.split())}
    first, second = (giver, receiver) if giver_comes_first else (receiver, giver)
    prompt = template.format(first=first, second=second, giver=giver, **setting)
    corrupted = template.format(first=others[0], second=others[1], giver=others[2], **setting)
    return [prompt, " " + receiver, " " + giver, corrupted, "BABA" if giver_comes_first else "ABBA"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="rows to write (default 200)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    generator = random.Random(arguments.seed)
    print("prompt\tright\twrong\tcorrupted\torder")
    for index in range(arguments.count):
        print("\t".join(make_row(generator, giver_comes_first=index % 2 == 1)))


if __name__ == "__main__":
    main()

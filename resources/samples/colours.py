"""Writes prompts that ask for the colour of one of three things, as a table of prompt contrasts.

The wrong answer is the colour of another of the three. The corrupted prompt asks for that other thing, so it differs in
one word and reverses the answer. Every thing and colour is one token for SmolLM2 and for GPT-2.
"""

import argparse
import random

THINGS = "bag boat book box car chair coat cup door hat lamp pen ring shirt table wall"
COLOURS = "black blue brown green orange pink purple red white yellow"
TEMPLATES = (
    "The {0} is {3}. The {1} is {4}. The {2} is {5}. Remember, the {asked} is",
    "The {0} was {3}, the {1} was {4} and the {2} was {5}. As I said, the {asked} was",
    "I saw a {0} that was {3}, a {1} that was {4} and a {2} that was {5}. So the {asked} was",
)


def make_row(generator: random.Random) -> list[str]:
    things, colours = generator.sample(THINGS.split(), 3), generator.sample(COLOURS.split(), 3)
    asked, other = generator.sample(range(3), 2)
    template = generator.choice(TEMPLATES)
    prompt, corrupted = (template.format(*things, *colours, asked=things[index]) for index in (asked, other))
    return [prompt, " " + colours[asked], " " + colours[other], corrupted, ("first", "second", "third")[asked]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="rows to write (default 200)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    generator = random.Random(arguments.seed)
    print("prompt\tright\twrong\tcorrupted\tasked")
    for _ in range(arguments.count):
        print("\t".join(make_row(generator)))


if __name__ == "__main__":
    main()

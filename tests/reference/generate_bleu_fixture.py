"""Writes sacreBLEU's tokens and scores for awkward sentences to tests/fixtures/bleu-tokenizers.json."""

import json
from pathlib import Path

from sacrebleu.metrics import BLEU
from sacrebleu.tokenizers.tokenizer_zh import _UCODE_RANGES

SENTENCES = [
    "",
    " \t\u3000",
    ".5 of 1,000.25 is 3-4 km, or 5.",
    "  .5 after spaces, in 2019.  ",
    'Wait... what?! It\'s a well-known (and "odd") case: a/b, x_y, [z], {w}, a\\b, `c`, ~d^e|f.',
    "a.,b 1.,2 ,.1 1--2 a-1 1-a",
    "&quot;Tom &amp; Jerry&quot; &lt;b&gt; &amp;lt; &apos; <skipped> hy-\nphen new\nline",
    "„Größe“ – «taille» — l’été… ¿Qué? 50 % de 3,5 € ± 2 °C ©",
    "½, Ⅳ. ٣,٤ ²-3 १.२ ５．６",
    "no\u00a0break\u2009thin\u2028line\x1funit\x85next\u200bzero\ufeffmark",
    "他说：“今天的气温是23.5℃，比昨天高3-4度。”GDP增长了6%……",
    "東京タワーは、１９５８年に完成した。ﾃｽﾄ・ケース〜",
    "안녕하세요, 세계! ภาษาไทยไม่มีช่องว่าง ພາສາລາວ ភាសាខ្មែរ။",
    "a\U00020000b\U0002a6d6c\U0002f800d 👍🏽ok☀fine→there 👨\u200d🔧",
    "cafe\u0301, nai\u0308ve; مرحبا، بالعالم؟ नमस्ते।",
]

HYPOTHESES = [
    "他说：“今天很热，气温是23.5℃。”",
    "It's 3-4 km – „far“ away, they said.",
    "The price rose by 5% to €1,200.",
]
REFERENCES = [
    ["他说：“今天的气温是23.5℃。”", "It's 3-4 km – „far“ off, they said.", "The price rose by 5 % to € 1,200."],
    ["他说今天很热。", "They said it's 3-4 km away.", "Prices rose 5% to €1,200."],
]


def range_edges() -> str:
    """The code points on both sides of every bound of zh, each between letters."""
    edges = {ord(bound[0]) + step for bounds in _UCODE_RANGES for bound in bounds for step in (-1, 0, 1)}
    return "".join(f"a{chr(point)}b " for point in sorted(edges))


def main() -> None:
    fixture = {"hypotheses": HYPOTHESES, "references": REFERENCES}
    for name in ("13a", "intl", "zh", "char"):
        bleu = BLEU(tokenize=name)
        # Some edges are symbols of recent Unicode versions, on which intl depends on the installed library.
        sentences = SENTENCES if name == "intl" else [*SENTENCES, range_edges()]
        fixture[name] = {
            "sentences": sentences,
            "tokens": [bleu._preprocess_segment(sentence).split() for sentence in sentences],
            "bleu": bleu.corpus_score(HYPOTHESES, REFERENCES).score,
            "signature": str(bleu.get_signature()).split("|version")[0],
        }
    path = Path(__file__).parents[1] / "fixtures" / "bleu-tokenizers.json"
    path.write_text(json.dumps(fixture) + "\n")


if __name__ == "__main__":
    main()

"""Tiny tokenizers, one per family, shaped like the published ones and saved by Transformers."""

import collections
import io
import json
import tempfile
from pathlib import Path

import sentencepiece
import tokenizers
import transformers
from sentencepiece import sentencepiece_model_pb2
from tokenizers import AddedToken, decoders, normalizers, pre_tokenizers, processors

# Hexadecimal code points, as SentencePiece wants them: a stand-in for the 240 kB NFKC table.
NORMALISATION = "9\t20\nA0\t20\n200B\t20\n2581\t20\nFB01\t66 69\nFF21\t41\n65 301\tE9\n"
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+"
    r"|\s+(?!\S)|\s+"
)
FAIRSEQ_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
BYTE_FALLBACK = {
    "model_type": "bpe",
    "vocab_size": 500,
    "byte_fallback": True,
    "split_digits": True,
    "remove_extra_whitespaces": False,
    "normalization_rule_name": "identity",
}


def sentencepiece_model(texts, **options):
    model = io.BytesIO()
    with tempfile.NamedTemporaryFile("w") as rules:
        rules.write(NORMALISATION)
        rules.flush()
        if "normalization_rule_name" not in options:
            options["normalization_rule_tsv"] = rules.name
        options = {"vocab_size": 250, "character_coverage": 1, "num_threads": 1, "minloglevel": 2} | options
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(texts), model_writer=model, **options)
    proto = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue())
    proto.normalizer_spec.ClearField("normalization_rule_tsv")
    return proto


def train_sentencepiece(texts, path, **options):
    proto = sentencepiece_model(texts, **options)
    path.write_bytes(proto.SerializeToString())
    return [piece.piece for piece in proto.pieces]


def numbered(pieces):
    return {piece: index for index, piece in enumerate(pieces)}


def merges_of(vocabulary):
    """Every way to build each piece from two others, in the order of the pieces."""
    halves = [(piece[:cut], piece[cut:]) for piece in vocabulary for cut in range(1, len(piece))]
    return [(left, right) for left, right in halves if left in vocabulary and right in vocabulary]


def split_bytes(pattern):
    words = pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
    return pre_tokenizers.Sequence([words, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)])


def train_byte_level(texts, specials=(), pre_tokenizer=None, **options):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(**options))
    tokenizer.pre_tokenizer = pre_tokenizer or pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=list(specials),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def vocabulary_and_merges(tokenizer):
    model = json.loads(tokenizer.to_str())["model"]
    return model["vocab"], [tuple(merge) for merge in model["merges"]]


def saved(tokenizer, folder):
    tokenizer.save_pretrained(folder)
    return transformers.AutoTokenizer.from_pretrained(folder)


def write_gpt2(folder, texts):
    vocabulary, merges = vocabulary_and_merges(train_byte_level(texts))
    return saved(transformers.GPT2Tokenizer(numbered([*vocabulary, "<|endoftext|>"]), merges), folder)


def write_roberta(folder, texts):
    vocabulary, merges = vocabulary_and_merges(train_byte_level(texts, FAIRSEQ_SPECIALS))
    mask = AddedToken("<mask>", lstrip=True, special=True)
    return saved(transformers.RobertaTokenizer(numbered([*vocabulary, "<mask>"]), merges, mask_token=mask), folder)


def write_xlm_roberta(folder, texts):
    proto = sentencepiece_model(texts, vocab_size=350, hard_vocab_limit=False)
    pieces = [(piece.piece, piece.score) for piece in proto.pieces[3:]]
    tokenizer = transformers.XLMRobertaTokenizer(
        [*((special, 0.0) for special in FAIRSEQ_SPECIALS), *pieces, ("<mask>", 0.0)],
        mask_token=AddedToken("<mask>", lstrip=True, special=True),
        _spm_precompiled_charsmap=proto.normalizer_spec.precompiled_charsmap,
    )
    return saved(tokenizer, folder)


def write_llama(folder, texts):
    """Llama 2's: characters outside the vocabulary are spelt in bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    train_sentencepiece(texts, folder / "tokenizer.model", **BYTE_FALLBACK)
    return saved(transformers.LlamaTokenizer.from_pretrained(folder, add_bos_token=True), folder)


def write_llama3(folder, texts):
    begin, end = "<|begin_of_text|>", "<|end_of_text|>"
    tokenizer = train_byte_level(texts, pre_tokenizer=split_bytes(LLAMA3_WORDS), ignore_merges=True)
    tokenizer.add_special_tokens([begin, end, "<|eot_id|>"])
    template = processors.TemplateProcessing(
        single=f"{begin} $A", pair=f"{begin} $A {begin}:1 $B:1", special_tokens=[(begin, tokenizer.token_to_id(begin))]
    )
    tokenizer.post_processor = processors.Sequence([processors.ByteLevel(trim_offsets=False), template])
    generic = transformers.TokenizersBackend(
        tokenizer_object=tokenizer, bos_token=begin, eos_token=end, clean_up_tokenization_spaces=True
    )
    return saved(generic, folder)


def write_qwen2(folder, texts):
    trained = train_byte_level(texts, pre_tokenizer=split_bytes(LLAMA3_WORDS.replace("{1,3}", "")))
    tokenizer = transformers.Qwen2Tokenizer(
        *vocabulary_and_merges(trained), unk_token=None, extra_special_tokens=["<|im_start|>", "<|im_end|>"]
    )
    tokenizer.add_tokens([AddedToken("<think>", normalized=False)])
    return saved(tokenizer, folder)


def write_gemma3(folder, texts):
    """Runs of line feeds and of space marks are added tokens, which are not special."""
    runs = ["\n", "\n\n", "▁▁", "▁▁▁", "<b>"]
    proto = sentencepiece_model(texts, add_dummy_prefix=False, **BYTE_FALLBACK)
    pieces = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", *runs, *(piece.piece for piece in proto.pieces[3:])]
    vocabulary = numbered(dict.fromkeys(pieces))
    tokenizer = transformers.GemmaTokenizer(vocabulary, merges_of(vocabulary), add_bos_token=True)
    tokenizer.add_tokens([AddedToken(run, normalized=False) for run in runs])
    tokenizer.add_special_tokens({"extra_special_tokens": ["<start_of_turn>", "<end_of_turn>"]})
    return saved(tokenizer, folder)


def write_modernbert(folder, texts):
    """Runs of spaces are added tokens, matched after normalisation."""
    tokenizer = train_byte_level(texts)
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.add_tokens([" " * length for length in (4, 3, 2)])
    roles = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "cls", "sep", "pad", "mask")}
    tokenizer.add_special_tokens([AddedToken(name, lstrip=name == "[MASK]", special=True) for name in roles.values()])
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B [SEP]",
        special_tokens=[(name, tokenizer.token_to_id(name)) for name in ("[CLS]", "[SEP]")],
    )
    return saved(transformers.TokenizersBackend(tokenizer_object=tokenizer, **roles), folder)


def write_gpt_neox(folder, texts):
    """Runs of spaces are added tokens, as in Pythia's."""
    trained = train_byte_level(texts, ["<|endoftext|>", "<|padding|>"])
    tokenizer = transformers.GPTNeoXTokenizer(*vocabulary_and_merges(trained))
    tokenizer.add_tokens([AddedToken(" " * length, normalized=True) for length in (3, 2)])
    return saved(tokenizer, folder)


def write_mpnet(folder, texts):
    letters = sorted(set("".join(texts).lower()) - {" "})
    words = [word for word, _ in collections.Counter(" ".join(texts).lower().split()).most_common(150)]
    pieces = [*FAIRSEQ_SPECIALS, "[UNK]", *letters, *("##" + letter for letter in letters), *words, "<mask>"]
    return saved(transformers.MPNetTokenizer(numbered(dict.fromkeys(pieces))), folder)


def write_deberta(folder, texts):
    folder.mkdir(parents=True, exist_ok=True)
    ids = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3}
    names = {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    train_sentencepiece(texts, folder / "spm.model", **ids, **names)
    return saved(transformers.DebertaV2Tokenizer.from_pretrained(folder), folder)


def write_m2m100(folder, texts):
    """vocab.json numbers the pieces in an order of its own, and the 100 languages follow it."""
    with tempfile.TemporaryDirectory() as scratch:
        model, vocabulary = Path(scratch, "sentencepiece.bpe.model"), Path(scratch, "vocab.json")
        pieces = train_sentencepiece(texts, model, model_type="bpe", vocab_size=300)
        vocabulary.write_text(json.dumps(numbered([*FAIRSEQ_SPECIALS, *sorted(pieces[3:])])))
        languages = list(transformers.M2M100Tokenizer(str(vocabulary), str(model)).lang_token_to_id)
        tokenizer = transformers.M2M100Tokenizer(str(vocabulary), str(model), extra_special_tokens=languages)
        return saved(tokenizer, folder)


def write_nllb(folder, texts):
    proto = sentencepiece_model(texts, model_type="bpe", vocab_size=300)
    vocabulary = numbered([*FAIRSEQ_SPECIALS, *(piece.piece for piece in proto.pieces[3:])])
    tokenizer = transformers.NllbTokenizer(
        vocabulary, merges_of(vocabulary), _spm_precompiled_charsmap=proto.normalizer_spec.precompiled_charsmap
    )
    return saved(tokenizer, folder)


TOKENIZERS = {
    "gpt2": write_gpt2,
    "roberta": write_roberta,
    "xlm-roberta": write_xlm_roberta,
    "bart": write_roberta,
    "llama": write_llama,
    "llama3": write_llama3,
    "qwen2": write_qwen2,
    "gemma3": write_gemma3,
    "modernbert": write_modernbert,
    "gpt-neox": write_gpt_neox,
    "mpnet": write_mpnet,
    "deberta": write_deberta,
    "m2m100": write_m2m100,
    "nllb": write_nllb,
}

"""Tiny checkpoints with random weights, one per family, saved by Transformers."""

import collections
import io
import json
import re
import string
import tempfile

import sentencepiece
import torch
import transformers

# Hexadecimal code points, as SentencePiece wants them: a stand-in for the 240 kB NFKC table.
NORMALISATION = "9\t20\nA0\t20\n200B\t20\n2581\t20\nFB01\t66 69\nFF21\t41\n65 301\tE9\n"


def randomise(model, seed):
    """Transformers' own initial weights make every head alike and leave biases and norms untested."""
    torch.manual_seed(seed)
    for name, parameter in model.named_parameters():
        if "embed_positions" in name:
            continue
        if parameter.dim() == 1:
            parameter.data.normal_(1 if name.endswith("weight") else 0, 0.1)
        elif re.search("embed|shared|relative|lm_head", name):
            parameter.data.normal_(0, 0.5)
        else:
            parameter.data.normal_(0, 1.3 * parameter.shape[1] ** -0.5)
    return model


def wordpieces(texts):
    words = collections.Counter(re.findall(r"[A-Za-z]{2,}", " ".join(texts)))
    letters = [*string.ascii_letters, *string.digits, "é", "ü", "ß", "日", "\u0307"]
    endings = ["ing", "ed", "er", "ly", "tion"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, "„", *letters]
    pieces += ["##" + piece for piece in letters + endings] + [word for word, _ in words.most_common(200)]
    return {piece: index for index, piece in enumerate(pieces)}


def train_sentencepiece(texts, path, **ids):
    model = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/rules.tsv", "w") as rules:
        rules.write(NORMALISATION)
        rules.flush()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            vocab_size=250,
            normalization_rule_tsv=rules.name,
            character_coverage=1,
            num_threads=1,
            minloglevel=2,
            **ids,
        )
    proto = transformers.convert_slow_tokenizer.import_protobuf().ModelProto.FromString(model.getvalue())
    proto.normalizer_spec.ClearField("normalization_rule_tsv")
    path.write_bytes(proto.SerializeToString())
    return [piece.piece for piece in proto.pieces]


def write_bert(folder, english, _german):
    """Cased, three labels, sharded, with tokenizer.json and tokens added by a user."""
    tokenizer = transformers.BertTokenizer(wordpieces(english), do_lower_case=False)
    tokenizer.add_tokens(["Headscope", "<br>"])
    tokenizer.save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=24,
        num_hidden_layers=3,
        num_attention_heads=4,
        intermediate_size=40,
        max_position_embeddings=160,
        id2label={0: "entailment", 1: "neutral", 2: "contradiction"},
    )
    randomise(transformers.BertForSequenceClassification(config), 1).save_pretrained(folder, max_shard_size="70KB")


def write_distilbert(folder, english, _german):
    """Uncased, fp16, with nothing but vocab.txt."""
    vocabulary = wordpieces(text.lower() for text in english)
    (folder / "vocab.txt").write_text("".join(piece + "\n" for piece in vocabulary))
    config = transformers.DistilBertConfig(
        vocab_size=len(vocabulary),
        dim=24,
        n_layers=3,
        n_heads=4,
        hidden_dim=40,
        max_position_embeddings=96,
        id2label={0: "NEGATIVE", 1: "POSITIVE"},
    )
    randomise(transformers.DistilBertForSequenceClassification(config), 2).half().save_pretrained(folder)


def write_t5(folder, english, german, gated=False):
    """Heads that do not add up to the width, unequal stacks, and spare rows in the vocabulary."""
    train_sentencepiece(english + german, folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    tokenizer = transformers.T5Tokenizer.from_pretrained(folder, extra_ids=4, clean_up_tokenization_spaces=not gated)
    tokenizer.save_pretrained(folder)
    config = transformers.T5Config(
        vocab_size=256,
        d_model=24,
        d_kv=8,
        d_ff=40,
        num_layers=3,
        num_decoder_layers=2,
        num_heads=4,
        relative_attention_num_buckets=8,
        relative_attention_max_distance=16,
        decoder_start_token_id=0,
        feed_forward_proj="gated-gelu" if gated else "relu",
        tie_word_embeddings=not gated,
    )
    model = transformers.T5ForConditionalGeneration(config)
    if gated:
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
    randomise(model, 3)
    for name, parameter in model.named_parameters():
        # T5 does not scale its attention scores, and would otherwise attend to one token only.
        if name.endswith(".q.weight"):
            parameter.data *= 0.35
    model.lm_head.weight.data[config.eos_token_id] *= 2
    model.save_pretrained(folder)
    if gated:
        # A folder saved by Transformers 5 has tokenizer.json only.
        (folder / "spiece.model").unlink()


def write_gated_t5(folder, english, german):
    write_t5(folder, english, german, gated=True)


def write_marian(folder, english, german):
    """As OPUS-MT: a joint vocab.json, a banned pad token, a forced end; and more heads in the encoder."""
    pieces = train_sentencepiece(english, folder / "source.spm") + train_sentencepiece(german, folder / "target.spm")
    pieces = ["</s>", "<unk>", ">>deu<<", *sorted(set(pieces) - {"<s>", "</s>", "<unk>"}), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    files = (str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
    transformers.MarianTokenizer(*files).save_pretrained(folder)
    pad = len(pieces) - 1
    config = transformers.MarianConfig(
        vocab_size=len(pieces),
        d_model=24,
        encoder_layers=2,
        decoder_layers=2,
        encoder_attention_heads=4,
        decoder_attention_heads=3,
        encoder_ffn_dim=40,
        decoder_ffn_dim=32,
        max_position_embeddings=128,
        activation_function="swish",
        scale_embedding=True,
        pad_token_id=pad,
        decoder_start_token_id=pad,
    )
    model = randomise(transformers.MarianMTModel(config), 4)
    model.lm_head.weight.data *= 0.4
    model.final_logits_bias.normal_(0, 0.1)
    model.final_logits_bias[0, [config.eos_token_id, pad]] = torch.tensor([3.4, 7])
    model.generation_config.update(bad_words_ids=[[pad]], renormalize_logits=True, num_beams=4)
    model.save_pretrained(folder)


WRITERS = {
    "bert": write_bert,
    "distilbert": write_distilbert,
    "t5": write_t5,
    "t5-gated": write_gated_t5,
    "marian": write_marian,
}

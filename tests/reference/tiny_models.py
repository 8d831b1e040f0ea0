"""Tiny checkpoints with random weights, one per family, saved by Transformers."""

import collections
import json
import re
import string

import torch
import transformers
from tiny_tokenizers import TOKENIZERS, train_sentencepiece

NLI_LABELS = {0: "entailment", 1: "neutral", 2: "contradiction"}
SINGLE_STACK = {"hidden_size": 24, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 32}
BOTH_STACKS = {
    "d_model": 24,
    "max_position_embeddings": 160,
    **{f"{stack}_layers": 2 for stack in ("encoder", "decoder")},
    **{f"{stack}_attention_heads": heads for stack, heads in (("encoder", 4), ("decoder", 3))},
    **{f"{stack}_ffn_dim": 32 for stack in ("encoder", "decoder")},
}


def randomise(model, seed):
    """Transformers' own initial weights make every head alike and leave biases and norms untested."""
    torch.manual_seed(seed)
    for name, parameter in model.named_parameters():
        if "embed_positions" in name and model.config.model_type == "marian":
            continue
        if parameter.dim() == 1:
            parameter.data.normal_(1 if name.endswith("weight") and "gemma" not in model.config.model_type else 0, 0.1)
        elif re.search("embed|shared|relative|lm_head(?!.dense)|wte|wpe", name):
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
        id2label=NLI_LABELS,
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


def writer(class_name, tokenizer_name, dtype=torch.float16, **settings):
    """Half precision keeps the files small."""

    def write(folder, english, german):
        model_class = getattr(transformers, class_name)
        if tokenizer_name == "wordpiece":
            tokenizer = transformers.BertTokenizer(wordpieces(text.lower() for text in english))
            tokenizer.save_pretrained(folder)
        else:
            tokenizer = TOKENIZERS[tokenizer_name](folder, english + german)
        ids = {f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("pad", "bos", "eos")}
        if "modernbert" in tokenizer_name:
            ids |= {"cls_token_id": tokenizer.cls_token_id, "sep_token_id": tokenizer.sep_token_id}
        size = max(tokenizer.get_vocab().values()) + 1
        size = max([size, *(index + 1 for index in getattr(tokenizer, "lang_token_to_id", {}).values())])
        options = {"vocab_size": size, **ids, **settings}
        if class_name == "Gemma3ForConditionalGeneration":
            options = {"text_config": options, "vision_config": VISION, "mm_tokens_per_image": 1}
        model = randomise(model_class(model_class.config_class(**options)), 7)
        if model.config.is_encoder_decoder or "gemma" in tokenizer_name:
            # A large tied embedding would make the model repeat its input token, whatever its heads do.
            model.get_input_embeddings().weight.data *= 0.15 if tokenizer_name != "bart" else 0.7
        if model.config.model_type == "m2m_100":
            for name, parameter in model.named_parameters():
                # Sharp attention, or every sentence would get the same translation.
                parameter.data *= 2.5 if name.endswith(("q_proj.weight", "encoder_attn.out_proj.weight")) else 1
        if class_name.endswith(("MaskedLM", "PreTraining")):
            # Frequent tokens are favoured, so that some masks are filled in correctly.
            tokens = torch.tensor(tokenizer(" ".join(english), add_special_tokens=False).input_ids)
            model.get_output_embeddings().bias.data += 2 * tokens.bincount(minlength=size).log1p()
        model.to(dtype).save_pretrained(folder)

    return write


ROBERTA = {**SINGLE_STACK, "max_position_embeddings": 162, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
MODERNBERT = {**SINGLE_STACK, "local_attention": 10, "global_attn_every_n_layers": 2}
LLAMA3_ROPE = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 96}
VISION = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 16}
GEMMA = {**SINGLE_STACK, "num_key_value_heads": 2, "head_dim": 8, "query_pre_attn_scalar": 5, "sliding_window": 6}
ELECTRA = {**SINGLE_STACK, "embedding_size": 16, "max_position_embeddings": 160}
DEBERTA = {"relative_attention": True, "share_att_key": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 8}
# Some of the test sentences are longer than its first limit, and some shorter.
LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0, 1.5, 2.0], "long_factor": [1.2, 4.0, 9.0]}
WRITERS = {
    "bert": write_bert,
    "bert-mlm": writer("BertForPreTraining", "wordpiece", **SINGLE_STACK, max_position_embeddings=96),
    "distilbert": write_distilbert,
    "distilbert-mlm": writer(
        "DistilBertForMaskedLM", "wordpiece", dim=24, n_layers=3, n_heads=4, hidden_dim=32, max_position_embeddings=96
    ),
    "roberta-mlm": writer("RobertaForMaskedLM", "roberta", **ROBERTA),
    "xlm-roberta": writer("XLMRobertaForSequenceClassification", "xlm-roberta", **ROBERTA, id2label=NLI_LABELS),
    "modernbert": writer(
        "ModernBertForSequenceClassification",
        "modernbert",
        **MODERNBERT,
        classifier_pooling="mean",
        id2label=NLI_LABELS,
        **dict.fromkeys(("attention_bias", "mlp_bias", "norm_bias", "classifier_bias"), True),
    ),
    "modernbert-mlm": writer("ModernBertForMaskedLM", "modernbert", **MODERNBERT),
    "t5": write_t5,
    "t5-gated": write_gated_t5,
    "marian": write_marian,
    "bart": writer("BartForConditionalGeneration", "bart", **BOTH_STACKS),
    "bart-classifier": writer("BartForSequenceClassification", "bart", **BOTH_STACKS, id2label=NLI_LABELS),
    "m2m100": writer("M2M100ForConditionalGeneration", "m2m100", **BOTH_STACKS),
    "nllb": writer("M2M100ForConditionalGeneration", "nllb", **BOTH_STACKS),
    "gpt2": writer("GPT2LMHeadModel", "gpt2", n_embd=24, n_layer=3, n_head=4, n_inner=32, n_positions=128),
    "llama": writer(
        "LlamaForCausalLM",
        "llama3",
        torch.bfloat16,
        **SINGLE_STACK,
        num_key_value_heads=2,
        head_dim=16,
        rope_parameters={"rope_type": "llama3", "rope_theta": 500.0, **LLAMA3_ROPE},
    ),
    "llama-classifier": writer(
        "LlamaForSequenceClassification",
        "llama",
        **SINGLE_STACK,
        attention_bias=True,
        mlp_bias=True,
        id2label={0: "no", 1: "yes"},
    ),
    "qwen2": writer(
        "Qwen2ForCausalLM",
        "qwen2",
        **SINGLE_STACK,
        num_key_value_heads=1,
        tie_word_embeddings=True,
        use_sliding_window=True,
        sliding_window=6,
        max_window_layers=2,
    ),
    "qwen3": writer("Qwen3ForCausalLM", "qwen2", **SINGLE_STACK, num_key_value_heads=2, head_dim=8),
    "gemma3": writer(
        "Gemma3ForCausalLM",
        "gemma3",
        torch.bfloat16,
        **SINGLE_STACK,
        num_key_value_heads=2,
        head_dim=8,
        query_pre_attn_scalar=5,
        sliding_window=6,
        sliding_window_pattern=2,
        final_logit_softcapping=3.0,
    ),
    "gemma3-vision": writer(
        "Gemma3ForConditionalGeneration", "gemma3", **GEMMA, sliding_window_pattern=2, final_logit_softcapping=3.0
    ),
    "gemma2": writer("Gemma2ForCausalLM", "gemma3", **GEMMA, attn_logit_softcapping=2.0, final_logit_softcapping=3.0),
    "gpt-neox": writer("GPTNeoXForCausalLM", "gpt-neox", **SINGLE_STACK, rotary_pct=0.67),
    "mistral": writer(
        "MistralForCausalLM", "llama", **SINGLE_STACK, num_key_value_heads=2, head_dim=8, sliding_window=6
    ),
    "phi3": writer(
        "Phi3ForCausalLM",
        "llama",
        **SINGLE_STACK | {"hidden_size": 32},
        num_key_value_heads=2,
        max_position_embeddings=256,
        original_max_position_embeddings=24,
        rope_parameters={**LONG_ROPE, "partial_rotary_factor": 0.75},
    ),
    "olmo2": writer("Olmo2ForCausalLM", "gpt2", **SINGLE_STACK, num_key_value_heads=2),
    "deberta": writer(
        "DebertaV2ForSequenceClassification",
        "deberta",
        **SINGLE_STACK,
        **DEBERTA,
        max_position_embeddings=160,
        max_relative_positions=40,
        position_biased_input=False,
        norm_rel_ebd="layer_norm",
        pooler_hidden_size=24,
        id2label=NLI_LABELS,
    ),
    "electra": writer("ElectraForSequenceClassification", "wordpiece", **ELECTRA, id2label=NLI_LABELS),
    "electra-mlm": writer("ElectraForMaskedLM", "wordpiece", **ELECTRA),
    "mpnet-mlm": writer("MPNetForMaskedLM", "mpnet", **SINGLE_STACK, max_position_embeddings=162),
}

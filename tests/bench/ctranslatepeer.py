"""CTranslate2 on the batches of the Transformers peer."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ctranslate2
import numpy as np
import torch
from peers import Transformers, in_file_order, timed


class CTranslate2:
    def __init__(self, source: Transformers, folder: str, threads: int, precision: str = "float32") -> None:
        self.source, self.folder, self.threads, self.precision = source, folder, threads, precision
        ctranslate2.converters.TransformersConverter(source.workload.model).convert(
            folder, quantization=precision, force=True
        )

    def classify(self, encoder: Any, group: list[int]) -> list[str]:
        """CTranslate2 has DistilBERT's encoder alone, so PyTorch runs the small head."""
        states = encoder.forward_batch([self.source.ids[index] for index in group]).last_hidden_state
        first = torch.as_tensor(np.array(states) if states.device == "cpu" else states, device=self.source.device)[:, 0]
        return self.source.labels(self.source.model.classifier(self.source.model.pre_classifier(first).relu()))

    def evaluate(self, size: int, workers: int) -> tuple[float, list[str]]:
        """`workers` batches run at once, each on its share of the threads."""
        source, tokenizer = self.source, self.source.tokenizer
        engine = (ctranslate2.Translator if source.workload.translates else ctranslate2.Encoder)(
            self.folder,
            source.device,
            compute_type=self.precision,
            inter_threads=workers,
            intra_threads=self.threads // workers,
        )
        if source.workload.translates:
            tokens = [tokenizer.convert_ids_to_tokens(ids) for ids in source.ids]
            options = {"max_batch_size": size, "beam_size": 1, "max_decoding_length": source.workload.max_new_tokens}
            seconds, results = timed(lambda: engine.translate_batch(tokens, **options))
            ids = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
            return seconds, tokenizer.batch_decode(ids, skip_special_tokens=True)
        groups = source.groups(size)
        # PyTorch's idle threads would spin on CTranslate2's cores.
        torch.set_num_threads(1)
        with ThreadPoolExecutor(workers) as pool:
            seconds, outputs = timed(lambda: list(pool.map(lambda group: self.classify(engine, group), groups)))
        torch.set_num_threads(self.threads)
        return seconds, in_file_order(groups, outputs)

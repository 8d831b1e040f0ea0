"""See which attention heads of a Transformer matter, and remove the rest.

study = headscope.open("distilbert/distilbert-base-uncased-finetuned-sst-2-english", data="dev.tsv")
study.evaluate(off="enc.1.11").metrics["accuracy"]
study.heads(score="importance").to_pandas()
study.prune(speedup=2).export("pruned")
"""

from ._built import VERSION as __version__  # noqa: F401
from ._commands import *  # noqa: F403
from ._errors import Error as Error
from ._errors import FigureWarning as FigureWarning
from ._errors import InputError as InputError
from ._models import masked as masked
from ._models import prune_heads as prune_heads
from ._results import Result as Result

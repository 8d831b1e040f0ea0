#include "engine/export/loadingtext.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/text/bytes.h"

#include <nlohmann/json.hpp>

namespace headscope {
namespace {

constexpr auto anyFolder = "path/to/this/folder";

std::string folderLine(const std::filesystem::path& folder) {
    // Python reads a JSON string as the same text.
    return concat("folder = ", nlohmann::json(repairedUtf8(folder.string())).dump(), '\n');
}

const char* trustFor(const CardFacts& facts) {
    return facts.request.format == ExportFormat::Compact ? ", trust_remote_code=True" : "";
}

std::string codeForTransformers(const CardFacts& facts, const std::filesystem::path& folder) {
    const auto loader = facts.info.task->autoClass;
    return concat("from transformers import ", loader, ", AutoTokenizer\n\n", folderLine(folder), "model = ", loader,
                  ".from_pretrained(folder", trustFor(facts), ")\ntokenizer = AutoTokenizer.from_pretrained(folder)\n");
}

std::string loadingInTransformers(const CardFacts& facts) {
    const bool isCompact = facts.request.format == ExportFormat::Compact;
    const auto* trust = trustFor(facts);
    auto text =
        concat(isCompact ? "Headscope opens this folder. Transformers 5 needs the `load_pruned.py` in it, and other "
                           "runtimes cannot read the cut tensors."
                         : "Stock Transformers and Headscope load this folder.",
               "\n\n```python\n", codeForTransformers(facts, anyFolder), "```\n");
    if (facts.info.task->embeds)
        text += concat("\nWith its pooling:\n\n```python\nfrom sentence_transformers import SentenceTransformer\n\n"
                       "embedder = SentenceTransformer(folder",
                       trust, ")\n```\n");
    if (isCompact)
        text +=
            "\nWith that script on your path, `from load_pruned import load_pruned` and `load_pruned(folder)` do the "
            "same.\n";
    if (isCompact && facts.info.task->classifies)
        text += "\n`python to_onnx.py` writes `model.onnx`, and checks it in ONNX Runtime.\n";
    if (facts.widensConfig)
        text += "\nThe changed tensors are fp32, though the source is in half precision. `config.json` names float32, "
                "so that they load unrounded. Passing a half-precision `dtype` saves memory and rounds them.\n";
    return text;
}

std::string codeForOnnxRuntime(const CardFacts& facts, const std::filesystem::path& folder) {
    const auto* output = facts.info.task->embeds ? "sentence_embedding" : "logits";
    return concat("import onnxruntime\nfrom transformers import AutoTokenizer\n\n", folderLine(folder),
                  "session = onnxruntime.InferenceSession(f\"{folder}/model.onnx\")\n"
                  "batch = AutoTokenizer.from_pretrained(folder)([\"A text.\"], return_token_type_ids=True, "
                  "return_tensors=\"np\")\n",
                  output, " = session.run([\"", output,
                  "\"], {item.name: batch[item.name] for item in session.get_inputs()})[0]\n");
}

} // namespace

std::string describeFormat(const CardFacts& facts) {
    switch (facts.request.format) {
    case ExportFormat::Compatible:
        return "Compatible. What was removed is zeros in tensors of the original shapes, so the model is no smaller or "
               "faster than the unpruned one.";
    case ExportFormat::Compact:
        return "Compact. What was removed is cut out of the tensors; `kept_heads.json` lists the rest.";
    case ExportFormat::Stock:
        return concat(
            "Stock. `config.json` states the smaller shape, and heads are numbered anew. Where a layer has less "
            "than that shape, zeros fill it.",
            facts.family == facts.info.family
                ? ""
                : " It is saved as a Mistral, which computes the same and may have any number of heads.");
    case ExportFormat::Onnx:
        return facts.request.isInt8
                   ? "ONNX, with the layers' products in int8. Each token is rounded on its own scale, so "
                     "a result does not depend on its batch."
                   : "ONNX, in fp32.";
    case ExportFormat::Gguf: break;
    }
    return "GGUF, with the tokenizer and any chat template inside.";
}

std::string describeLoading(const CardFacts& facts) {
    const std::string title = "\n## Loading\n\n";
    if (facts.request.format == ExportFormat::Gguf)
        return title + "```sh\nllama-cli --model model.gguf\nllama-quantize model.gguf model-q8.gguf Q8_0\n```\n";
    return title + (facts.request.format == ExportFormat::Onnx
                        ? concat("```python\n", codeForOnnxRuntime(facts, anyFolder), "```\n")
                        : loadingInTransformers(facts));
}

std::string loadingCode(const CardFacts& facts, const std::filesystem::path& folder) {
    if (facts.request.format == ExportFormat::Gguf)
        return concat("llama-cli --model '", replaceAll((folder / "model.gguf").string(), "'", R"('\'')"), "'\n");
    return facts.request.format == ExportFormat::Onnx ? codeForOnnxRuntime(facts, folder)
                                                      : codeForTransformers(facts, folder);
}

} // namespace headscope

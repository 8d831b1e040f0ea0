#include "engine/train/vocabularytraining.h"

#include "engine/core/errors.h"

#include <nlohmann/json.hpp>
#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

namespace headscope {
namespace {

/// SentencePiece holds them all in memory, and more add little.
constexpr std::size_t mostPairs = 1'000'000;

/// Evenly spaced examples, each with its text and then its reference.
class Sentences : public sentencepiece::SentenceIterator {
public:
    explicit Sentences(const std::vector<Example>& examples)
        : m_examples(examples), m_stride((examples.size() + mostPairs - 1) / mostPairs) {}

    bool done() const override { return m_sentence / 2 * m_stride >= m_examples.size(); }
    void Next() override { ++m_sentence; }
    const std::string& value() const override {
        const auto& example = m_examples[m_sentence / 2 * m_stride];
        return m_sentence % 2 == 0 ? example.text : example.references.front();
    }
    sentencepiece::util::Status status() const override { return {}; }

private:
    const std::vector<Example>& m_examples;
    std::size_t m_stride;
    std::size_t m_sentence = 0;
};

} // namespace

TrainedVocabulary trainVocabulary(const std::vector<Example>& examples, int size) {
    // The result depends on the number of threads, so that is fixed.
    const std::unordered_map<std::string, std::string> options{{"model_type", "unigram"},
                                                               {"vocab_size", concat(size - 1)},
                                                               {"hard_vocab_limit", "false"},
                                                               {"character_coverage", "1"},
                                                               {"eos_id", "0"},
                                                               {"unk_id", "1"},
                                                               {"bos_id", "-1"},
                                                               {"num_threads", "4"},
                                                               {"minloglevel", "2"}};
    Sentences sentences(examples);
    std::string model;
    sentencepiece::SentencePieceProcessor processor;
    auto status = sentencepiece::SentencePieceTrainer::Train(options, &sentences, &model);
    if (status.ok())
        status = processor.LoadFromSerializedProto(model);
    if (!status.ok()) {
        const std::string reason = status.message();
        throw InputError("No vocabulary of ", size, " tokens can be made of this text. ",
                         reason.find("required_chars") != std::string::npos
                             ? "It has more different characters than that. Raise --vocabulary-size."
                             : "SentencePiece says: " + reason);
    }

    nlohmann::json vocabulary{{"<pad>", processor.GetPieceSize()}};
    for (int id = 0; id < processor.GetPieceSize(); ++id)
        vocabulary[processor.IdToPiece(id)] = id;
    const nlohmann::json config{{"tokenizer_class", "MarianTokenizer"},
                                {"eos_token", "</s>"},
                                {"unk_token", "<unk>"},
                                {"pad_token", "<pad>"},
                                {"model_max_length", TrainedVocabulary::maxTokens},
                                {"separate_vocabs", false}};
    return {processor.GetPieceSize() + 1,
            {{"source.spm", model},
             {"target.spm", model},
             {"vocab.json", vocabulary.dump(2) + '\n'},
             {"tokenizer_config.json", config.dump(2) + '\n'}}};
}

} // namespace headscope

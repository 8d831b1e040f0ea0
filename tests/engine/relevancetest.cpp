#include "engine/probe/referencejob.h"
#include "engine/probe/scorejob.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

#include <nlohmann/json.hpp>

namespace headscope::test {
namespace {

HeadId decoderHead(int layer, int head) {
    return {{AttentionKind::Decoder, layer}, head};
}

class SafetensorsWriter {
public:
    /// Values that are not given are zero.
    void add(const std::string& name, const std::vector<std::size_t>& shape, std::vector<float> values = {}) {
        values.resize(shape.front() * (shape.size() > 1 ? shape.back() : 1));
        const auto start = m_data.size();
        m_data.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
        m_header[name + ".weight"] = {{"dtype", "F32"}, {"shape", shape}, {"data_offsets", {start, m_data.size()}}};
    }

    std::string bytes() const {
        const auto header = m_header.dump();
        const std::uint64_t size = header.size();
        return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + m_data;
    }

private:
    nlohmann::json m_header;
    std::string m_data;
};

/// A Llama of width 2 that can be followed on paper. Every token is (1, 1), queries, keys and feed-forwards are zero,
/// and each head has one value that is not zero:
///
///   layer 0 reads (1, 1)    values 1 and -1    writes (6, 20) and (0, -4)
///   layer 1 reads (7, 17)   values 7 and 17    writes (0, 7) and (17, 0)
///   the top logit is (3, 1) times the final state (24, 24) over its root mean square, 24.
///
/// The weights in `silentHead`'s values, if there is one, are zero.
OpenRequest paperModel(const Scratch& scratch, std::optional<HeadId> silentHead = {}) {
    constexpr std::size_t tokens = 403;
    const auto folder = scratch.copyModel("llama");
    Scratch::patchJson(folder / "config.json", R"({"hidden_size": 2, "head_dim": 2, "intermediate_size": 1,
        "num_attention_heads": 2, "num_key_value_heads": 2, "num_hidden_layers": 2, "rms_norm_eps": 1e-12})");
    std::array<std::vector<float>, 2> values{{{1, 0, 0, 0, 0, -1}, {13, 0, 0, 0, 0, 13}}};
    const std::array<std::vector<float>, 2> outputs{{{6, 0, 0, 0, 20, 0, 4, 0}, {0, 0, 1, 0, 1, 0, 0, 0}}};
    if (silentHead)
        values[silentHead->layer.index][silentHead->index == 0 ? 0 : 5] = 0;

    SafetensorsWriter weights;
    weights.add("model.embed_tokens", {tokens, 2}, std::vector<float>(2 * tokens, 1));
    for (const int layer : {0, 1}) {
        const auto prefix = concat("model.layers.", layer, '.');
        weights.add(prefix + "input_layernorm", {2}, {1, 1});
        weights.add(prefix + "self_attn.q_proj", {4, 2});
        weights.add(prefix + "self_attn.k_proj", {4, 2});
        weights.add(prefix + "self_attn.v_proj", {4, 2}, values[layer]);
        weights.add(prefix + "self_attn.o_proj", {2, 4}, outputs[layer]);
        weights.add(prefix + "post_attention_layernorm", {2}, {1, 1});
        weights.add(prefix + "mlp.gate_proj", {1, 2});
        weights.add(prefix + "mlp.up_proj", {1, 2});
        weights.add(prefix + "mlp.down_proj", {2, 1});
    }
    weights.add("model.norm", {2}, {1, 1});
    weights.add("lm_head", {tokens, 2}, {3, 1});
    scratch.write("llama/model.safetensors", weights.bytes());
    return {.model = folder.string(), .data = {.path = scratch.write("data.txt", "a\n")}};
}

HeadMask ablated(BlockingSession& session, const WorkspaceHandle& workspace, const std::string& off,
                 AblationKind kind) {
    auto mask = maskOf(workspace, off);
    mask.setAblation(session.collect<Ablation>(createReferenceJob, workspace, AblationRequest{kind}).back());
    return mask;
}

ScoreMap scoresUnder(BlockingSession& session, const WorkspaceHandle& workspace, ScoreKind kind, const HeadMask& mask) {
    return session.collect<ScoreMap>(createScoreJob, workspace, ScoreRequest{kind, mask, 0, 0}).back();
}

} // namespace

class RelevanceTest : public QObject {
    Q_OBJECT

private slots:
    void lrpEqualsACaseWorkedOnPaper() {
        const Scratch scratch;
        BlockingSession session;
        const auto scores = session.score(session.open(paperModel(scratch)), ScoreKind::Relevance, "").raw;
        // The top logit hands (3/4, 1/4) down. Layer 1's sum splits that as 7:17 and 17:7, so the residual keeps
        // (21, 17)/96 and the branch takes (51, 7)/96. With the guard of 0.12, head 0 gets 7·7/7.12 = 6.8820 and
        // head 1 gets 51·17/17.12 = 50.6425.
        VERIFY_CLOSE(scores.at(decoderHead(1, 0)).value_or(NAN), 0.11964, 1e-5);
        VERIFY_CLOSE(scores.at(decoderHead(1, 1)).value_or(NAN), 0.88036, 1e-5);
        // Their 58/96 pass attention (guard 0.06) and its projection (0.02) as (0.07186, 0.53231), which with the
        // residual makes (0.29061, 0.70939). The empty feed-forward's guard leaves (0.28571, 0.70442), of which
        // layer 0's branch takes 6/7.12 and 16/17.12. Over (6.11, 16.11) that is (0.039405, 0.040865) a unit:
        // 6·0.039405 + 20·0.040865 = 1.05374 for head 0, and |-4·0.040865| = 0.16346 for head 1.
        VERIFY_CLOSE(scores.at(decoderHead(0, 0)).value_or(NAN), 0.86571, 1e-5);
        VERIFY_CLOSE(scores.at(decoderHead(0, 1)).value_or(NAN), 0.13429, 1e-5);
    }

    void attnLrpEqualsACaseWorkedOnPaper() {
        const Scratch scratch;
        BlockingSession session;
        const auto map = session.score(session.open(paperModel(scratch)), ScoreKind::AttnLrp, "");
        // With the norm held, the gradient at the final state is (3, 1)/24.
        VERIFY_CLOSE(map.signedMean.at(decoderHead(1, 0)).value_or(NAN), 7.0 / 24, 1e-5);
        VERIFY_CLOSE(map.signedMean.at(decoderHead(1, 1)).value_or(NAN), 51.0 / 24, 1e-5);
        // Layer 1 swaps the two features and halves their gradient, so below it the gradient is (3.5, 2.5)/24.
        VERIFY_CLOSE(map.signedMean.at(decoderHead(0, 0)).value_or(NAN), (6 * 3.5 + 20 * 2.5) / 24, 1e-5);
        VERIFY_CLOSE(map.signedMean.at(decoderHead(0, 1)).value_or(NAN), -10.0 / 24, 1e-5);
        VERIFY_CLOSE(map.raw.at(decoderHead(0, 1)).value_or(NAN), 10.0 / 24, 1e-5);
        VERIFY_CLOSE(map.scaled.at(decoderHead(0, 1)).value_or(NAN), 10.0 / 81, 1e-5);
        QCOMPARE(map.unit, "target positions");
    }

    void aHeadWhoseOutputIsZeroHasNoRelevance() {
        for (const auto& [silent, other] :
             {std::pair{decoderHead(0, 1), decoderHead(0, 0)}, {decoderHead(1, 0), decoderHead(1, 1)}}) {
            const Scratch scratch;
            BlockingSession session;
            const auto workspace = session.open(paperModel(scratch, silent));
            for (const auto kind : {ScoreKind::Relevance, ScoreKind::AttnLrp}) {
                const auto map = session.score(workspace, kind, "");
                QCOMPARE(map.raw.at(silent), 0.0);
                VERIFY_CLOSE(map.scaled.at(other).value_or(NAN), 1, 1e-9);
            }
        }
    }

    void aMeanCountsAsABias_data() {
        QTest::addColumn<QString>("family");
        for (const char* family : {"bert", "marian", "gpt2"})
            QTest::newRow(family) << family;
    }
    /// An export zeroes the head's output weights, so that nothing reaches its queries, keys and values, and puts its
    /// mean in the bias.
    void aMeanCountsAsABias() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        fixture.request.data.limit = 3;
        const Scratch scratch;
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        const auto mask = ablated(session, workspace, fixture.expected["masked"]["off"].text(), AblationKind::Mean);
        const ExportRequest request{mask, scratch.path("folded")};
        fixture.request.model =
            session.collect<ExportReport>(&Session::exportCheckpoint, workspace, request).back().folder;
        const auto folded = session.open(fixture.request);
        for (const auto kind : {ScoreKind::Relevance, ScoreKind::AttnLrp}) {
            const auto own = scoresUnder(session, workspace, kind, mask).raw;
            const auto wanted = scoresUnder(session, folded, kind, {}).raw;
            QCOMPARE(own.values().size(), infoOf(workspace).layout.heads().size() - mask.offHeads().size());
            for (const auto& [head, score] : own.values())
                VERIFY_CLOSE(score, wanted.at(head).value_or(NAN), 1e-5 + 2e-3 * score);
        }
    }

    void aResampledHeadTakesNoShare() {
        Fixture fixture("gemma3");
        fixture.request.data.limit = 3;
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        const auto mask = ablated(session, workspace, "dec.1.0,dec.1.1", AblationKind::Resample);
        const auto scores = scoresUnder(session, workspace, ScoreKind::Relevance, mask).raw;
        double total = 0;
        for (const auto head : infoOf(workspace).layout.heads({AttentionKind::Decoder, 1}))
            total += scores.at(head).value_or(0);
        VERIFY_CLOSE(total, 1, 1e-5);
    }
};

REGISTER_SUITE(RelevanceTest);

} // namespace headscope::test

#include "relevancetest.moc"

#include "widgets/explanations.h"

#include <QComboBox>

namespace headscope {

QString explanationOf(ScoreKind kind) {
    switch (kind) {
    case ScoreKind::Importance:
        return QObject::tr("How strongly the loss, or a contrast's logit difference, responds to a gate on the head "
                           "(Michel et al. 2019).");
    case ScoreKind::Relevance:
        return QObject::tr("The head's share in the top prediction, traced back from the output (Voita et al. 2019).");
    case ScoreKind::AttnLrp:
        return QObject::tr("The magnitude of the head's relevance under AttnLRP's rules (Achtibat et al. 2024).");
    case ScoreKind::Confidence: break;
    }
    return QObject::tr("The head's largest attention weight, averaged over tokens (Voita et al. 2019).");
}

QString explanationOf(Metric metric) {
    switch (metric) {
    case Metric::Accuracy: return QObject::tr("The share of predictions that are right, in percent.");
    case Metric::MacroF1: return QObject::tr("The mean of the classes' F1 scores, so that rare classes count as much.");
    case Metric::Mcc: return QObject::tr("Matthews' correlation of predictions and labels, times 100; chance is 0.");
    case Metric::Bleu: return QObject::tr("Word n-grams shared with the references, from 0 to 100, as in sacreBLEU.");
    case Metric::Chrf: return QObject::tr("Character n-grams shared with the references, from 0 to 100.");
    case Metric::Loss: return QObject::tr("Mean cross-entropy of the right answers, in nats. Lower is better.");
    case Metric::Perplexity: return QObject::tr("The exponential of the mean loss per token. Lower is better.");
    case Metric::Agreement: return QObject::tr("The share of predictions that equal the original model's, in percent.");
    case Metric::Kl: return QObject::tr("How far the probabilities have moved from the original model's, in nats.");
    case Metric::AccuracyNorm:
        return QObject::tr("Accuracy when each choice's log-probability is divided by its characters.");
    case Metric::ExactMatch: return QObject::tr("The share of written answers that equal the file's, in percent.");
    case Metric::EntityF1:
        return QObject::tr("F1 of whole entities, which must match in type, start and end, as in seqeval.");
    case Metric::Pearson: return QObject::tr("The linear correlation of the model's scores with the true ones.");
    case Metric::Spearman:
        return QObject::tr("The correlation of the ranks of the model's scores with those of the true ones.");
    case Metric::Ndcg:
        return QObject::tr("The relevance of the first ten passages, weighed by rank, as a share of the best order's.");
    case Metric::Mrr:
        return QObject::tr("One over the rank of the first relevant passage, if it is among the first ten.");
    case Metric::Cosine: return QObject::tr("The mean cosine between each embedding and the original model's.");
    case Metric::Shift: return QObject::tr("How far a score has moved from the original model's, on average.");
    case Metric::LogitDifference: break;
    }
    return QObject::tr("By how much the model prefers the right answer to the wrong one, in logits.");
}

void explainItems(QComboBox* box, const QStringList& explanations) {
    for (int index = 0; index < explanations.size(); ++index)
        box->setItemData(index, explanations[index], Qt::ToolTipRole);
    const auto follow = [box] { box->setToolTip(box->currentData(Qt::ToolTipRole).toString()); };
    if (!box->property("isExplained").toBool()) {
        box->setProperty("isExplained", true);
        QObject::connect(box, &QComboBox::currentIndexChanged, box, follow);
    }
    follow();
}

void explainItems(QComboBox* box, const std::vector<Metric>& metrics) {
    QStringList explanations;
    for (const auto metric : metrics)
        explanations << explanationOf(metric);
    explainItems(box, explanations);
}

} // namespace headscope

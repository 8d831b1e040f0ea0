// How the document edits its mask.

#include "app/gui/state/document.h"
#include "engine/core/errors.h"
#include "widgets/look.h"

namespace headscope {
namespace {

/// With the open data among the texts that had a part.
std::shared_ptr<const MaskOrigin> originAfterHandEdit(const std::shared_ptr<const MaskOrigin>& before,
                                                      const WorkspaceInfo& info) {
    if (info.examples.empty() || (before && overlapOf(info, before->lookedAt).shared == std::ssize(info.examples)))
        return before;
    auto origin = std::make_shared<MaskOrigin>(before ? *before : MaskOrigin());
    origin->lookedAt = origin->lookedAt + textsOf(info);
    return origin;
}

} // namespace

void Document::pushMask(HeadMask mask, const QString& description, std::shared_ptr<const MaskOrigin> origin) {
    if (mask == this->mask())
        return;
    if (!origin && !mask.isEmpty())
        origin = currentEdit().origin;
    m_study.history.resize(m_study.currentEdit + 1);
    m_study.history.push_back({description.toStdString(), std::move(mask), std::move(origin)});
    m_undoStack.push(new QUndoCommand(description));
}

void Document::changeMask(const HeadMask& mask, const QString& description) {
    auto changed = mask;
    changed.setAblation(this->mask().ablation());
    auto origin = changed.isEmpty() ? nullptr : originAfterHandEdit(currentEdit().origin, *info());
    pushMask(std::move(changed), description, std::move(origin));
}

void Document::changeAblation(const Ablation& ablation) {
    auto changed = mask();
    changed.setAblation(ablation);
    pushMask(std::move(changed), tr("Use %1 ablation").arg(toQString(ablationName(ablation.kind))));
}

void Document::editMask(const HeadMask& mask, const QString& description) {
    const auto edit = [this, mask, description] { changeMask(mask, description); };
    m_weightsGuard&& this->mask().weights() && !mask.weights() ? m_weightsGuard(edit) : edit();
}

void Document::applyMask(const HeadMask& mask, const QString& description) {
    const auto edit = [this, mask, description] {
        pushMask(mask, description, originAfterHandEdit(currentEdit().origin, *info()));
    };
    m_weightsGuard&& this->mask().weights() && !mask.weights() ? m_weightsGuard(edit) : edit();
}

void Document::toggleHeads(const std::vector<HeadId>& heads) {
    auto toggled = mask();
    toggled.toggle(heads);
    const auto what = heads.size() == 1 ? toQString(heads.front().name()) : tr("%1 heads").arg(heads.size());
    editMask(toggled, (toggled.count() > mask().count() ? tr("Switch off %1") : tr("Switch on %1")).arg(what));
}

void Document::setMaskFromText(const QString& text, const QString& description) {
    try {
        changeMask(HeadMask::parse(text.toStdString(), info()->layout), description);
    } catch (const InputError& error) {
        emit m_notices.failed(error.what());
    }
}

void Document::releaseWeights(const ChangedWeights& weights) {
    for (auto& edit : m_study.history)
        if (edit.mask.weights() == weights)
            edit.mask = edit.mask.withOriginalWeights();
}

void Document::nameMask(const std::string& name) {
    forgetNamedMask(name);
    m_study.namedMasks.push_back({name, mask(), currentEdit().origin});
}

void Document::applyNamedMask(const std::string& name) {
    const auto named = std::ranges::find(m_study.namedMasks, name, &NamedMask::name);
    if (named != m_study.namedMasks.end())
        pushMask(named->mask, tr("Apply %1").arg(menuText(toQString(name))), named->origin);
}

void Document::forgetNamedMask(const std::string& name) {
    std::erase_if(m_study.namedMasks, [&name](const NamedMask& named) { return named.name == name; });
    emit worked();
}

} // namespace headscope

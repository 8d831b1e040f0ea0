#include "app/gui/open/devicefields.h"

#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLabel>
#include <QSpinBox>

namespace headscope {
namespace {

constexpr std::int64_t bytesPerMegabyte = 1'000'000;
constexpr int automaticCache = -1;

void addDevice(QComboBox& box, const std::string& name) {
    if (box.findData(toQString(name)) < 0)
        box.addItem(name == "auto" ? DeviceFields::tr("Automatic") : toQString(name).toUpper(), toQString(name));
}

} // namespace

DeviceFields::DeviceFields(const OpenRequest& previous, QWidget* parent)
    : QWidget(parent), m_previousDevice(previous.device), m_previousPrecision(previous.precision),
      m_device(new QComboBox), m_precision(new QComboBox), m_cache(new QSpinBox) {
    m_device->setObjectName("device");
    m_device->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    for (const auto& name : {std::string("auto"), previous.device})
        addDevice(*m_device, name);
    m_device->setCurrentIndex(m_device->count() - 1);
    connect(m_device, &QComboBox::activated, this, [this] { offerPrecisions(); });
    m_precision->setObjectName("precision");
    m_precision->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_precision->setToolTip(tr("Automatic is fp32 on the CPU, and on a GPU the checkpoint's own. Any but fp32 moves "
                               "figures a little; the original model is measured in it too."));
    m_precision->addItem({}, m_previousPrecision ? static_cast<int>(*m_previousPrecision) : QVariant());
    offerPrecisions();
    m_cache->setObjectName("cache");
    m_cache->setToolTip(tr("Room for what masks share, with which a click skips the layers before its head"));
    m_cache->setRange(automaticCache, 10'000'000);
    m_cache->setSingleStep(100);
    m_cache->setSuffix(tr(" MB"));
    m_cache->setSpecialValueText(tr("Automatic"));
    m_cache->setValue(previous.cacheBytes ? static_cast<int>(*previous.cacheBytes / bytesPerMegabyte) : automaticCache);

    setFocusProxy(m_device);
    auto* row = rowIn(this);
    row->addWidget(m_device);
    for (const auto& [title, field] :
         {std::pair<QString, QWidget*>{tr("Precision"), m_precision}, {tr("Cache"), m_cache}}) {
        field->setAccessibleName(title);
        row->addSpacing(spacing::usual);
        auto* label = plainLabel(title);
        label->setBuddy(field);
        row->addWidget(label);
        row->addWidget(field);
    }
    row->addStretch();
}

void DeviceFields::offer(std::vector<ComputeDevice> devices) {
    m_devices = std::move(devices);
    if (m_devices.empty())
        return;
    m_device->setItemText(0, tr("Automatic (%1)").arg(toQString(m_devices.front().name).toUpper()));
    for (const auto& available : m_devices)
        addDevice(*m_device, available.name);
    offerPrecisions();
}

void DeviceFields::hidePrecision() {
    m_precision->hide();
    for (auto* label : findChildren<QLabel*>())
        label->setVisible(label->buddy() != m_precision);
}

std::string DeviceFields::device() const {
    return m_device->currentData().toString().toStdString();
}

std::optional<Precision> DeviceFields::precision() const {
    const auto chosen = m_precision->currentData();
    return chosen.isValid() ? std::optional(static_cast<Precision>(chosen.toInt())) : std::nullopt;
}

void DeviceFields::offerPrecisions() {
    const auto wanted = m_precision->currentData();
    const auto found = std::ranges::find_if(
        m_devices, [name = device()](const auto& known) { return name == "auto" || known.name.starts_with(name); });
    m_precision->clear();
    m_precision->addItem(tr("Automatic"));
    for (const auto offered : precisions)
        if (offered == Precision::Fp32 || (offered == m_previousPrecision && device() == m_previousDevice) ||
            (found != m_devices.end() && std::ranges::count(found->precisions, offered) > 0))
            m_precision->addItem(offered == Precision::Int8 ? tr("Fast (int8)") : toQString(precisionName(offered)),
                                 static_cast<int>(offered));
    m_precision->setCurrentIndex(std::max(0, m_precision->findData(wanted)));
}

void DeviceFields::fill(OpenRequest& request) const {
    request.device = device();
    request.precision = precision();
    request.cacheBytes =
        m_cache->value() == automaticCache ? std::nullopt : std::optional(m_cache->value() * bytesPerMegabyte);
}

} // namespace headscope

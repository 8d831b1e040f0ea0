#include "app/gui/state/settings.h"

#include <QSettings>

namespace headscope {
namespace {

constexpr int settingsVersion = 1;
constexpr int mostRecentFiles = 10;
constexpr std::int64_t megabyte = 1'000'000;
/// In the order of Theme.
const QStringList themeNames{"system", "light", "dark"};

class SettingsFile : public QSettings {
public:
    SettingsFile() : QSettings(IniFormat, UserScope, "headscope", "settings") {}

    void set(const char* key, const QVariant& value) {
        if (!contains("version"))
            setValue("version", settingsVersion);
        setValue(key, value);
    }
};

void saveRecentFiles(const QList<RecentFile>& files) {
    SettingsFile settings;
    settings.remove("recent");
    settings.set("recent/size", 0);
    settings.beginWriteArray("recent");
    for (int index = 0; index < std::min<qsizetype>(files.size(), mostRecentFiles); ++index) {
        settings.setArrayIndex(index);
        settings.setValue("title", files[index].title);
        settings.setValue("arguments", files[index].arguments);
    }
    settings.endArray();
}

} // namespace

Preferences Preferences::load() {
    const SettingsFile settings;
    Preferences preferences{
        .theme = static_cast<Theme>(std::max<qsizetype>(0, themeNames.indexOf(settings.value("theme").toString()))),
        .device = settings.value("device", "auto").toString().toStdString(),
        .threads = std::clamp(settings.value("threads").toInt(), 0, 1024)};
    bool isNumber = false;
    if (const int megabytes = settings.value("cache_mb").toInt(&isNumber); isNumber && megabytes >= 0)
        preferences.cacheBytes = megabytes * megabyte;
    return preferences;
}

void Preferences::save() const {
    SettingsFile settings;
    settings.set("theme", themeNames.at(static_cast<int>(theme)));
    settings.set("device", QString::fromStdString(device));
    settings.set("threads", threads);
    settings.set("cache_mb", cacheBytes ? QString::number(*cacheBytes / megabyte) : "auto");
}

QList<RecentFile> recentFiles() {
    SettingsFile settings;
    QList<RecentFile> files;
    const int count = std::min(settings.beginReadArray("recent"), mostRecentFiles);
    for (int index = 0; index < count; ++index) {
        settings.setArrayIndex(index);
        if (const auto arguments = settings.value("arguments").toStringList(); !arguments.isEmpty())
            files.append({settings.value("title").toString(), arguments});
    }
    settings.endArray();
    return files;
}

void addRecentFile(const RecentFile& file) {
    auto files = recentFiles();
    if (files.startsWith(file))
        return;
    files.removeAll(file);
    files.prepend(file);
    saveRecentFiles(files);
}

void clearRecentFiles() {
    saveRecentFiles({});
}

WindowLayout WindowLayout::load() {
    const SettingsFile settings;
    return {settings.value("window/geometry").toByteArray(), settings.value("window/tab").toString()};
}

void WindowLayout::save() const {
    SettingsFile settings;
    settings.set("window/geometry", geometry);
    settings.set("window/tab", page);
}

} // namespace headscope

#include "app/gui/mainwindow.h"
#include "app/gui/paths.h"

#include <QApplication>
#include <QCommandLineParser>
#include <iostream>

namespace {

int refuse(const QString& message) {
    std::cerr << "error: " << message.toStdString() << " See headscope --help.\n";
    return 2;
}

} // namespace

int main(int argc, char** argv) {
    using namespace headscope;
    const QApplication application(argc, argv);
    QApplication::setApplicationName("Headscope");
    QApplication::setApplicationVersion(HEADSCOPE_VERSION);

    const QCommandLineOption model("model", "A checkpoint folder or a Hub id.", "model");
    const QCommandLineOption data("data", "A TSV file with a header, or one source sentence a line.", "file");
    const QCommandLineOption reference("ref", "Reference translations of a plain-text --data; repeatable.", "file");
    const QCommandLineOption prefix("prefix", "Put before each source text, exactly as given.", "text");
    const QCommandLineOption off("off", "Heads to switch off, as in enc.0.3,cross.5.*", "heads");
    const QCommandLineOption device("device", "auto (default), cpu, cuda or cuda:N.", "device", "auto");
    QCommandLineParser parser;
    parser.setApplicationDescription("See which attention heads of a Transformer matter, and remove the rest.\n"
                                     "Example: headscope --model my-classifier --data dev.tsv --off enc.0.3");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addOptions({model, data, reference, prefix, off, device});
    if (!parser.parse(QApplication::arguments()))
        return refuse(parser.errorText());
    parser.process(application);
    if (!parser.positionalArguments().isEmpty())
        return refuse("Unexpected argument '" + parser.positionalArguments().front() + "'.");
    if (parser.isSet(off) && !parser.isSet(model))
        return refuse("--off needs --model.");

    OpenRequest request{.model = toPath(parser.value(model)),
                        .data = {.path = toPath(parser.value(data))},
                        .prefix = parser.value(prefix).toStdString(),
                        .device = parser.value(device).toStdString()};
    for (const auto& path : parser.values(reference))
        request.data.references.push_back(toPath(path));
    MainWindow window;
    window.show();
    if (parser.isSet(model))
        window.open(request, parser.values(off).join(','));
    else
        window.prefill(request);
    return QApplication::exec();
}

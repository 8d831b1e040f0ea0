#pragma once

#include "engine/core/decoding.h"
#include "engine/core/fields.h"
#include "engine/core/openrequest.h"

namespace headscope {

/// What an analysis takes besides its own options.
struct Needs {
    enum class Use { None, Optional, Required };

    Use model = Use::Required;
    Use data = Use::Required;
    /// It runs in any precision, and with any stand-in for the heads that are off.
    bool ablation = true;
    bool secondSet = false;
    bool decoding = false;
    /// It tries a mask for each head, which takes the cache and can be resumed.
    bool trials = false;
    /// Ranks can share its work.
    bool ranks = false;
};

/// The options that commands share, which name the model, the data and the mask.
struct Inputs {
    OpenRequest open;
    std::optional<std::string> off;
    AblationRequest ablation{AblationKind::Zero};
    /// Only paths. Empty: the test set.
    DataOptions reference;
    /// The second test set: only paths, the limit, and what differs from the first one's.
    DataRequest second;
    std::optional<std::string> secondPrefix;
    DecodingOptions decoding;
    int threads = 0;
    bool json = false;
    std::filesystem::path csv;

    /// All of the groups below that it needs.
    void declare(Fields& fields, const Needs& needs);
    void declareModel(Fields& fields, bool isRequired);
    void declareReading(Fields& fields);
    void declareStartToken(Fields& fields);
    void declareOff(Fields& fields);
    void declareAblation(Fields& fields);
    void declareDevice(Fields& fields);
    void declareThreads(Fields& fields);
    void declarePrecision(Fields& fields);
    void declareData(Fields& fields, bool isRequired);
    /// The references, their encoding and BLEU's tokeniser, which are part of the data too.
    void declareReferences(Fields& fields, bool areRequired);
    void declareSecondSet(Fields& fields);
    void declareDecoding(Fields& fields);

    /// The second set, read as the first is.
    DataRequest secondSet() const;
    void setSecondSet(const DataRequest& request);
};

/// `usual` says when the template is used unasked.
void declareChat(Fields& fields, ChatOptions& chat, const std::string& usual);

/// Another set's own options, and the first set's for the rest. Columns carry over only to a file of the same kind.
DataOptions readLike(const DataOptions& first, const DataOptions& own);

} // namespace headscope

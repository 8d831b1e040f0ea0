#include "app/cli/launch.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#ifdef HEADSCOPE_HAS_MPI
#include <mpi.h>
#include <numeric>
#include <thread>
#endif

namespace headscope::cli {
namespace {

/// Known before MPI starts, which takes a while and is not needed by a process that is alone.
int launchedCount() {
    if (environmentVariable("HEADSCOPE_MPI") == "0")
        return 1;
    for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
        if (const auto count = parseInteger(environmentVariable(name)))
            return *count;
    return 1;
}

constexpr auto aloneAdvice = "To let each process run by itself, set HEADSCOPE_MPI=0.";

#ifdef HEADSCOPE_HAS_MPI

class MpiRanks : public Ranks {
public:
    MpiRanks() {
        // The engine's thread makes the calls, while this one waits for it.
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
        if (provided < MPI_THREAD_SERIALIZED)
            throw std::runtime_error("This MPI library cannot be called from several threads.");
        MPI_Comm_rank(MPI_COMM_WORLD, &m_index);
        MPI_Comm_size(MPI_COMM_WORLD, &m_count);
        MPI_Comm machine{};
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
        MPI_Comm_rank(machine, &m_localIndex);
        MPI_Comm_size(machine, &m_localCount);
        MPI_Comm_free(&machine);
    }

    int index() const override { return m_index; }
    int count() const override { return m_count; }
    int localIndex() const override { return m_localIndex; }
    int localCount() const override { return m_localCount; }

    void sum(std::span<float> values, const Cancellation& cancellation) override {
        sumAs(MPI_FLOAT, values, cancellation);
    }
    void sum(std::span<double> values, const Cancellation& cancellation) override {
        sumAs(MPI_DOUBLE, values, cancellation);
    }

    std::vector<std::string> gather(const std::string& own, const Cancellation& cancellation) override {
        meet(cancellation);
        const auto size = static_cast<int>(own.size());
        std::vector<int> sizes(m_count);
        MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD);
        std::vector<int> starts(m_count + 1);
        std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
        std::string all(starts.back(), ' ');
        MPI_Allgatherv(own.data(), size, MPI_CHAR, all.data(), sizes.data(), starts.data(), MPI_CHAR, MPI_COMM_WORLD);
        std::vector<std::string> parts(m_count);
        for (int rank = 0; rank < m_count; ++rank)
            parts[rank] = all.substr(starts[rank], sizes[rank]);
        return parts;
    }

private:
    /// The long wait comes here, where it can be cancelled without a buffer being left in MPI's hands. Only the
    /// first rank gives up: another would leave it to pass the barrier and wait for ever, with the run not saved.
    void meet(const Cancellation& cancellation) const {
        MPI_Request request{};
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        for (int haveMet = 0; MPI_Test(&request, &haveMet, MPI_STATUS_IGNORE), haveMet == 0;) {
            if (isFirst())
                cancellation.check();
            std::this_thread::sleep_for(std::chrono::microseconds(50));
        }
    }

    template <typename Value>
    void sumAs(MPI_Datatype type, std::span<Value> values, const Cancellation& cancellation) const {
        // MPI counts in int.
        constexpr std::size_t mostAtOnce = 1 << 26;
        meet(cancellation);
        for (std::size_t first = 0; first < values.size(); first += mostAtOnce)
            MPI_Allreduce(MPI_IN_PLACE, &values[first], static_cast<int>(std::min(mostAtOnce, values.size() - first)),
                          type, MPI_SUM, MPI_COMM_WORLD);
    }

    int m_index = 0;
    int m_count = 1;
    int m_localIndex = 0;
    int m_localCount = 1;
};

bool isMpiRunning() {
    int isInitialised = 0;
    MPI_Initialized(&isInitialised);
    return isInitialised != 0;
}

#endif

} // namespace

std::shared_ptr<Ranks> joinLaunch() {
    const int count = launchedCount();
    if (count <= 1)
        return std::make_shared<Ranks>();
#ifdef HEADSCOPE_HAS_MPI
    auto ranks = std::make_shared<MpiRanks>();
    if (ranks->count() != count)
        throw InputError(count, " processes were started, but MPI sees ", ranks->count(),
                         ". Start them with Open MPI's mpirun, or with srun --mpi=pmix. ", aloneAdvice);
    return ranks;
#else
    throw InputError(count, " processes were started, but this Headscope was built without MPI. Install Open MPI ",
                     "and build it again. ", aloneAdvice);
#endif
}

void leaveLaunch() {
#ifdef HEADSCOPE_HAS_MPI
    if (isMpiRunning())
        MPI_Finalize();
#endif
}

void abortLaunch([[maybe_unused]] int status) {
#ifdef HEADSCOPE_HAS_MPI
    if (isMpiRunning())
        MPI_Abort(MPI_COMM_WORLD, status);
#endif
}

} // namespace headscope::cli

// Boost.Compute's gather and scatter, which perform no bounds checks.
#include "bench/peers/peers.h"

#include <boost/compute/algorithm/gather.hpp>
#include <boost/compute/algorithm/scatter.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>

extern "C" void slm_set_error(const char *format, ...);

static slm_status enqueue_indexed_move(cl_command_queue cl_queue, slm_direction direction,
                                       const slm_indexed_buffers *call)
{
    namespace compute = boost::compute;
    try {
        compute::command_queue queue(cl_queue);
        const compute::buffer dst(call->dst), src(call->src), indices(call->indices);
        const auto make_iterator = [](const compute::buffer &buffer, size_t i) {
            return compute::make_buffer_iterator<cl_uint>(buffer, i);
        };
        if (direction == SLM_GATHER)
            compute::gather(make_iterator(indices, 0), make_iterator(indices, call->count), make_iterator(src, 0),
                            make_iterator(dst, 0), queue);
        else
            compute::scatter(make_iterator(src, 0), make_iterator(src, call->count), make_iterator(indices, 0),
                             make_iterator(dst, 0), queue);
        return SLM_OK;
    } catch (const std::exception &error) {
        slm_set_error("Boost.Compute failed: %s", error.what());
        return SLM_ERR_DRIVER;
    }
}

slm_status (*const indexed_peer)(cl_command_queue, slm_direction, const slm_indexed_buffers *) = enqueue_indexed_move;

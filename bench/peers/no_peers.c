#include "bench/peers/peers.h"

const transpose_peer transpose_peers[MAX_TRANSPOSE_PEERS] = {};
slm_status (*const indexed_peer)(cl_command_queue queue, slm_direction direction,
                                 const slm_indexed_buffers *call) = nullptr;

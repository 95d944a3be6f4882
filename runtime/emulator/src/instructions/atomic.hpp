#pragma once

#include "atomic_update.hpp"
#include "decoder.hpp"

namespace ptxrt::emulator {

/// Takes the modifier of an operation, such as .add.
AtomicOp take_atomic_op(Decoder& decoder);

/// The operation on a type. Refuses the instruction if PTX has none.
AtomicUpdate require_update(const Decoder& decoder, AtomicOp op, const ptx::Type& type);

}  // namespace ptxrt::emulator

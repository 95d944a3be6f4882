// User objects: a program's own resources, which live for as long as it or a graph refers to them.
#include <climits>
#include <map>

#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

struct UserObject {
  std::weak_ptr<void> resource;  ///< Its deleter is the program's.
  UserReference own;             ///< The program's references, as opposed to those of graphs.
};

struct UserObjects {
  support::Mutex mutex;
  std::map<CUuserObject, UserObject> objects;

  UserObject& at(CUuserObject handle) {
    const auto found = objects.find(handle);
    require_valid(found != objects.end() && !found->second.resource.expired(),
                  "there is no such user object");
    return found->second;
  }
};

UserObjects& user_objects() {
  return support::singleton([] { return UserObjects{}; });
}

void require_count(unsigned count) {
  require_valid(count != 0 && count <= INT_MAX, "the count is out of range");
}

/// Returns the resource if no reference is left here, so that the caller can drop it without a
/// lock.
std::shared_ptr<void> drop(UserReference& reference, unsigned count) {
  require_count(count);
  require_valid(count <= reference.count, "there are not that many references");
  reference.count -= count;
  return reference.count == 0 ? std::move(reference.resource) : nullptr;
}

}  // namespace

void api::user_object_create(CUuserObject* handle, void* pointer, CUhostFn destroy, unsigned count,
                             unsigned flags) {
  CUuserObject& created = deref(handle);
  require_count(count);
  require_valid(destroy != nullptr && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC,
                "the destructor is null, or the flags are wrong");
  auto* const fresh = new_handle<CUuserObject>();
  const std::shared_ptr<void> resource(pointer, [fresh, destroy](void* own) {
    {
      const std::lock_guard lock(user_objects().mutex);
      user_objects().objects.erase(fresh);
    }
    const bool was_in_host_function = std::exchange(in_host_function, true);
    destroy(own);
    in_host_function = was_in_host_function;
  });
  const std::lock_guard lock(user_objects().mutex);
  user_objects().objects[fresh] = {resource, {resource, count}};
  created = fresh;
}

void api::user_object_retain(CUuserObject handle, unsigned count) {
  require_count(count);
  const std::lock_guard lock(user_objects().mutex);
  UserObject& object = user_objects().at(handle);
  object.own = {object.resource.lock(), object.own.count + count};
}

void api::user_object_release(CUuserObject handle, unsigned count) {
  std::shared_ptr<void> last;
  const std::lock_guard lock(user_objects().mutex);
  last = drop(user_objects().at(handle).own, count);
}

void api::graph_retain_user_object(CUgraph handle, CUuserObject object_handle, unsigned count,
                                   unsigned flags) {
  require_count(count);
  require_valid(flags <= CU_GRAPH_USER_OBJECT_MOVE, "there is no such flag");
  const LockedContext context;
  Graph& graph = context->graphs.at(handle);
  const std::lock_guard lock(user_objects().mutex);
  UserObject& object = user_objects().at(object_handle);
  const std::shared_ptr<void> resource = object.resource.lock();
  if (flags == CU_GRAPH_USER_OBJECT_MOVE) drop(object.own, count);
  UserReference& reference = graph.user_objects[object_handle];
  reference = {resource, reference.count + count};
}

void api::graph_release_user_object(CUgraph handle, CUuserObject object, unsigned count) {
  const std::shared_ptr<void> last =
      drop(LockedContext()->graphs.at(handle).user_objects[object], count);
}

}  // namespace ptxrt::emulator

/* Peer access. The driver opens a context's memory to another context and the core to a whole device, so a device has
 * access for as long as any of its contexts does. */
#include "context.h"
#include "device.h"

typedef struct grant {
  emd__cu_context user, owner;
  struct grant *next;
} grant;

/* Under the lock, by the ordinals of the user and the owner. */
static grant *grants[EMD_MAX_DEVICES][EMD_MAX_DEVICES];

/* Where the grant is linked, or the end of its list. */
static grant **place_of(const emd__cu_context *user, const emd__cu_context *owner) {
  grant **place = &grants[user->ordinal][owner->ordinal];
  while (*place && ((*place)->user.handle != user->handle || (*place)->owner.handle != owner->handle))
    place = &(*place)->next;
  return place;
}

static void revoke(grant **place) {
  const grant revoked = **place;
  free(*place);
  *place = revoked.next;
  const grant *other = grants[revoked.user.ordinal][revoked.owner.ordinal];
  while (other && other->owner.handle != revoked.owner.handle) other = other->next;
  if (!other) emd_peer_access_set(revoked.user.core, revoked.owner.core, false);
}

static CUresult enable(CUcontext peer) {
  EMD__CU_CONTEXT(user, NULL);
  EMD__CU_CONTEXT(owner, peer);
  if (user.ordinal == owner.ordinal)
    return emd__cu_fail(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, "both contexts are on device %d", user.ordinal);
  grant **const place = place_of(&user, &owner);
  if (*place) return emd__cu_fail(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "access to that context is already enabled");
  *place = malloc(sizeof **place);
  if (!*place) return emd__cu_fail(CUDA_ERROR_OUT_OF_MEMORY, "the host refused memory for a grant");
  **place = (grant){user, owner, NULL};
  const CUresult result = emd__cu_result(emd_peer_access_set(user.core, owner.core, true));
  if (result != CUDA_SUCCESS) revoke(place);
  return result;
}

static CUresult disable(CUcontext peer) {
  EMD__CU_CONTEXT(user, NULL);
  EMD__CU_CONTEXT(owner, peer);
  grant **const place = place_of(&user, &owner);
  if (!*place) return emd__cu_fail(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, "access to that context is not enabled");
  revoke(place);
  return CUDA_SUCCESS;
}

void emd__cu_peers_forget(CUcontext context) {
  for (int user = 0; user < emd__cu_device_count(); user++)
    for (int owner = 0; owner < emd__cu_device_count(); owner++)
      for (grant **place = &grants[user][owner]; *place;)
        if ((*place)->user.handle == context || (*place)->owner.handle == context)
          revoke(place);
        else
          place = &(*place)->next;
}

CUresult emd__cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  EMD__CU_TRY(emd__cu_check_flags(flags, 0));
  if (!peer) return emd__cu_fail(CUDA_ERROR_INVALID_CONTEXT, "the peer is NULL");
  return EMD__CU_LOCKED(enable(peer));
}

CUresult emd__cuCtxDisablePeerAccess(CUcontext peer) {
  if (!peer) return emd__cu_fail(CUDA_ERROR_INVALID_CONTEXT, "the peer is NULL");
  return EMD__CU_LOCKED(disable(peer));
}

CUresult emd__cuDeviceCanAccessPeer(int *out_can_access, CUdevice ordinal, CUdevice peer_ordinal) {
  EMD__CU_REQUIRE(out_can_access);
  EMD__CU_DEVICE(device, ordinal);
  EMD__CU_DEVICE(peer, peer_ordinal);
  *out_can_access = device != peer;
  return CUDA_SUCCESS;
}

CUresult emd__cuDeviceGetP2PAttribute(int *out_value, CUdevice_P2PAttribute attribute, CUdevice from, CUdevice to) {
  EMD__CU_REQUIRE(out_value);
  EMD__CU_DEVICE(source, from);
  EMD__CU_DEVICE(destination, to);
  if (source == destination) return emd__cu_fail(CUDA_ERROR_INVALID_DEVICE, "device %d is not its own peer", from);
  if (attribute < CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK ||
      attribute > CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED)
    return emd__cu_invalid("%d is not an attribute of a link", (int)attribute);
  *out_value = attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED ||
               attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
  return CUDA_SUCCESS;
}

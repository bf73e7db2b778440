/* Cached loads and stores, for each type T of EMD_TYPE_LIST:
 *
 *   T asc_ldcg(const T *address);    void asc_stcg(T *address, T value);
 *   T asc_ldca(const T *address);    void asc_stwt(T *address, T value);
 *
 * The two of each kind differ on hardware in their use of the per-core cache, which emdev does not model. */
#ifndef EMD_SIMT_DEVICE_FUNCTIONS_H
#define EMD_SIMT_DEVICE_FUNCTIONS_H

#include "kernel.h"

/* The counter, hidden behind the terminator, keeps two instructions on one line apart. */
#define EMD_SIMT_SITE(name) #name " at " __FILE__ ":" EMD_SIMT_TEXT(__LINE__) "\0" EMD_SIMT_TEXT(__COUNTER__)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define EMD_SIMT_LOAD(name, T)                                                                                         \
  EMD_SIMT_INLINE T name(const T *address, const char *site) {                                                         \
    T value;                                                                                                           \
    __builtin_memcpy(&value, emd_simt_load(address, sizeof value, site), sizeof value);                                \
    return value;                                                                                                      \
  }

#ifdef __cplusplus

/* The overloads without a site are the vendor's prototypes, for code that takes their address. */
#define EMD_SIMT_LOAD_OVERLOADS(name, T)                                                                               \
  EMD_SIMT_LOAD(name, T)                                                                                               \
  inline T name(T *address) { return name(address, #name); }

/* The value is copied because it may be the very memory that is stored to. */
#define EMD_SIMT_STORE_OVERLOADS(name, T)                                                                              \
  EMD_SIMT_INLINE void name(T *address, const T &value, const char *site) {                                            \
    const T copy = value;                                                                                              \
    __builtin_memcpy(emd_simt_store(address, sizeof copy, site), &copy, sizeof copy);                                  \
  }                                                                                                                    \
  inline void name(T *address, T value) { name(address, value, #name); }

#define EMD_SIMT_ACCESSES(constant, value, T, lane, lanes)                                                             \
  EMD_SIMT_LOAD_OVERLOADS(asc_ldcg, T)                                                                                 \
  EMD_SIMT_LOAD_OVERLOADS(asc_ldca, T)                                                                                 \
  EMD_SIMT_STORE_OVERLOADS(asc_stcg, T)                                                                                \
  EMD_SIMT_STORE_OVERLOADS(asc_stwt, T)

EMD_TYPE_LIST(EMD_SIMT_ACCESSES)

#define asc_ldcg(...) asc_ldcg(__VA_ARGS__, EMD_SIMT_SITE(asc_ldcg))
#define asc_ldca(...) asc_ldca(__VA_ARGS__, EMD_SIMT_SITE(asc_ldca))
#define asc_stcg(...) asc_stcg(__VA_ARGS__, EMD_SIMT_SITE(asc_stcg))
#define asc_stwt(...) asc_stwt(__VA_ARGS__, EMD_SIMT_SITE(asc_stwt))

#else

#define EMD_SIMT_ACCESSES(constant, value, T, lane, lanes) EMD_SIMT_LOAD(emd_simt_load_##constant, T)

EMD_TYPE_LIST(EMD_SIMT_ACCESSES)

/* Selects by the value's type, which has lost any const. */
#define EMD_SIMT_LOAD_CASE(constant, value, T, lane, lanes) , emd_simt_##constant : emd_simt_load_##constant
#define EMD_SIMT_LOAD_AT(site, ...) _Generic (*(__VA_ARGS__)EMD_TYPE_LIST(EMD_SIMT_LOAD_CASE))(__VA_ARGS__, site)

/* Not a function, because gcc prints a note about any that takes a 32-byte type by value. */
#define EMD_SIMT_STORE_CASE(constant, value, T, lane, lanes) , emd_simt_##constant * : emd_simt_store
#define EMD_SIMT_STORE_AT(site, address, ...)                                                                          \
  __extension__({                                                                                                      \
    const __typeof__(*(address)) emd_simt_value = (__VA_ARGS__);                                                       \
    void *const emd_simt_target =                                                                                      \
        _Generic((address)EMD_TYPE_LIST(EMD_SIMT_STORE_CASE))(address, sizeof emd_simt_value, site);                   \
    (void)__builtin_memcpy(emd_simt_target, &emd_simt_value, sizeof emd_simt_value);                                   \
  })

#define asc_ldcg(...) EMD_SIMT_LOAD_AT(EMD_SIMT_SITE(asc_ldcg), __VA_ARGS__)
#define asc_ldca(...) EMD_SIMT_LOAD_AT(EMD_SIMT_SITE(asc_ldca), __VA_ARGS__)
#define asc_stcg(address, ...) EMD_SIMT_STORE_AT(EMD_SIMT_SITE(asc_stcg), (address), __VA_ARGS__)
#define asc_stwt(address, ...) EMD_SIMT_STORE_AT(EMD_SIMT_SITE(asc_stwt), (address), __VA_ARGS__)

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

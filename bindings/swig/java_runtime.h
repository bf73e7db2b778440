/* What the typemaps in java.i call. */
#pragma once

#include <jni.h>
#include <stdint.h>

#include "emdev.h"

/* The bytes of `text` without its terminator, or NULL with an exception pending. */
jbyteArray emd__java_text(JNIEnv *env, const char *text);

/* Throws an EmdevException with this thread's latest sentence. */
__attribute__((cold)) void emd__java_throw(JNIEnv *env, emd_status status);

/* A global reference, or NULL with an exception pending. */
jobject emd__java_retain(JNIEnv *env, jobject object);

/* The emd_host_function for a retained Runnable, which it releases. */
void emd__java_run(void *runnable);

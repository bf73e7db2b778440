#include "java_runtime.h"

#include <pthread.h>
#include <string.h>

static JavaVM *vm;
static jclass exception_class, dispatcher_class;
static jmethodID exception_constructor, dispatch;

/* Set on the threads that this file attached. */
static pthread_key_t attachment;

static void detach(void *attached_vm) {
  JavaVM *jvm = attached_vm;
  (*jvm)->DetachCurrentThread(jvm);
}

JNIEXPORT jint JNI_OnLoad(JavaVM *loading_vm, void *reserved) {
  (void)reserved;
  JNIEnv *env;
  vm = loading_vm;
  if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_10) != JNI_OK) return JNI_ERR;

  jclass dispatcher = (*env)->FindClass(env, "org/emdev/HostFunctions");
  dispatch = dispatcher ? (*env)->GetStaticMethodID(env, dispatcher, "dispatch", "(J)V") : NULL;
  dispatcher_class = dispatch ? (*env)->NewGlobalRef(env, dispatcher) : NULL;
  jclass exception = dispatcher_class ? (*env)->FindClass(env, "org/emdev/EmdevException") : NULL;
  exception_constructor = exception ? (*env)->GetMethodID(env, exception, "<init>", "(I[B)V") : NULL;
  exception_class = exception_constructor ? (*env)->NewGlobalRef(env, exception) : NULL;
  return exception_class && pthread_key_create(&attachment, detach) == 0 ? JNI_VERSION_10 : JNI_ERR;
}

jbyteArray emd__java_text(JNIEnv *env, const char *text) {
  const jsize length = (jsize)strlen(text);
  jbyteArray bytes = (*env)->NewByteArray(env, length);
  if (bytes) (*env)->SetByteArrayRegion(env, bytes, 0, length, (const jbyte *)text);
  return bytes;
}

void emd__java_throw(JNIEnv *env, emd_status status) {
  jbyteArray sentence = emd__java_text(env, emd_last_error());
  if (!sentence) return;
  jthrowable exception = (*env)->NewObject(env, exception_class, exception_constructor, (jint)status, sentence);
  if (exception) (*env)->Throw(env, exception);
}

/* Attaching takes tens of microseconds, so a thread stays attached until it ends. NULL once the JVM has shut down. */
static JNIEnv *attached_env(void) {
  JNIEnv *env;
  if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_10) == JNI_OK) return env;
  JavaVMAttachArgs arguments = {.version = JNI_VERSION_10, .name = "emdev host function"};
  if ((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &arguments) != JNI_OK) return NULL;
  pthread_setspecific(attachment, vm);
  return env;
}

void emd__java_run(void *token) {
  JNIEnv *env = attached_env();
  if (!env) return;
  (*env)->CallStaticVoidMethod(env, dispatcher_class, dispatch, (jlong)(uintptr_t)token);
  if ((*env)->ExceptionCheck(env)) (*env)->ExceptionDescribe(env);
}

JNIEXPORT jlong JNICALL Java_org_emdev_CoreJNI_buffer_1address(JNIEnv *env, jclass core, jobject buffer) {
  (void)core;
  return (jlong)(uintptr_t)(*env)->GetDirectBufferAddress(env, buffer);
}

JNIEXPORT jobject JNICALL Java_org_emdev_CoreJNI_buffer_1at(JNIEnv *env, jclass core, jlong address, jint bytes) {
  (void)core;
  return (*env)->NewDirectByteBuffer(env, (void *)(uintptr_t)address, bytes);
}

add_executable(embedding c/embedding.c)
target_link_libraries(embedding PRIVATE emdev::emdev)

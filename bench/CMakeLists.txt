# A suite's folder has its suite.py, and a CMakeLists.txt if it needs programs.
tare_add_subdirectories()

add_executable(uneven_load uneven_load.c)
tare_strict(uneven_load)

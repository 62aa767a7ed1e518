add_executable(fixed_work fixed_work.c)
tare_strict(fixed_work)

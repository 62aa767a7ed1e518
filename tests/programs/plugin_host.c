/* Loads and unloads a plugin that uses libtare, while a thread that has used it lives on.
   With a second argument the host also uses a copy of libtare of its own. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <tare/tare.h>
#include <unistd.h>

static pthread_barrier_t step;
static void (*plugin_work)(void);

static void *work_and_outlive_the_plugin(void *unused)
{
    plugin_work();
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    return unused;
}

int main(int count, char **words)
{
    if (count > 2)
        tare_counter_add(tare_counter_new("plugin_calls_total", "Calls."), 100);
    pthread_barrier_init(&step, NULL, 2);
    for (int round = 0; round < 3; round++) {
        void *plugin = dlopen(words[1], RTLD_NOW);
        if (!plugin) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        plugin_work = (void (*)(void))dlsym(plugin, "plugin_work");
        pthread_t thread;
        pthread_create(&thread, NULL, work_and_outlive_the_plugin, NULL);
        pthread_barrier_wait(&step);
        plugin_work();
        dlclose(plugin);
        pthread_barrier_wait(&step);
        pthread_join(thread, NULL);

        int status = 1;
        if (fork() == 0)
            _exit(0);
        if (wait(&status) < 0 || status != 0)
            return 1;
    }
    return 0;
}

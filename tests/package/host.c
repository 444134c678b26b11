/* Loads program.c as a plugin, runs it and unloads it. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    void *symbol = plugin ? dlsym(plugin, "plugin_main") : NULL;
    if (!symbol) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int (*plugin_main)(void);
    memcpy(&plugin_main, &symbol, sizeof symbol);
    return plugin_main() || dlclose(plugin);
}

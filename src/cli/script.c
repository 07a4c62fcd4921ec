#include "cli/script.h"

int script_take_flag(struct script_flags *flags, enum script_flag flag, const char *value,
                     struct error *error)
{
    switch (flag) {
    case SCRIPT_MAP:
        return retarget_add(flags->arena, &flags->map, value, error);
    }
    return 0;
}

int script_run(struct script_flags *flags, struct ir_program *program, struct catalogue *catalogue,
               struct session_options *session, struct session_result *result, struct error *error)
{
    (void)flags;
    return session_run(program, catalogue, session, result, error);
}

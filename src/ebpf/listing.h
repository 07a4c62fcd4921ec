/* eBPF instructions as text, for people. */
#pragma once

#include "base/strbuf.h"
#include "ebpf/encode.h"

void ebpf_list(struct strbuf *out, const bpf_code *code);

/* Functions of (a, b, c) that start in ways that a probe may or may not be moved across. */
#define FUNCTION(name) .p2align 8; .globl name; .type name, @function; name:
#define END(name) .size name, . - name

        .text
/* Its arguments change registers, and the stack pointer moves. */
FUNCTION(start_shuffle)
        endbr64
        mov     %rdi, %rax
        lea     5(%rsi), %rdi
        mov     %rdx, %rsi
        xor     %edx, %edx
        sub     $16, %rsp
        push    %rbx
        add     %rdi, %rax
        add     %rsi, %rax
        pop     %rbx
        add     $16, %rsp
        ret
END(start_shuffle)

/* It overwrites its second argument. */
FUNCTION(start_clobber)
        imul    %rdi, %rsi
        push    %rsi
        pop     %rax
        ret
END(start_clobber)

/* The probe lands between a comparison and the branch that uses its flags. */
FUNCTION(start_branch)
        mov     %rsi, %rax
        test    $1, %dil
        jz      1f
        mov     %rdx, %rax
1:      ret
END(start_branch)

/* Its second instruction is the head of a loop. */
FUNCTION(start_loop)
        mov     $3, %eax
1:      dec     %eax
        jnz     1b
        ret
END(start_loop)

FUNCTION(start_store)
        mov     %rdi, -8(%rsp)
        push    %rsi
        pop     %rax
        ret
END(start_store)

/* The kernel refuses a probe on a locked instruction. */
FUNCTION(start_lock)
        lock orq $0, (%rsp)
        mov     %rdi, %rax
        ret
END(start_lock)

/* The next function jumps into its middle. */
FUNCTION(start_shared)
        mov     %rdi, %rax
.Lshared:
        push    %rax
        pop     %rax
        ret
END(start_shared)

FUNCTION(start_sharer)
        mov     %rsi, %rax
        jmp     .Lshared
END(start_sharer)

/* The kernel would take VZEROUPPER for a conditional jump, and VMOVQ it refuses. */
FUNCTION(start_vector)
        vzeroupper
        vmovq   %rdi, %xmm0
        mov     -8(%rsp), %rax
        vmovq   %xmm0, %rax
        ret
END(start_vector)

        .section .note.GNU-stack, "", @progbits

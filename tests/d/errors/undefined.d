/* flags: -x errtags */
BEGIN { trace(self->x); }

embedded += {
  'prologue_library': files(
    'perl.stp',
  ),
}

# Reads a DejaGnu driver of SystemTap's test suite without running anything, and prints what it
# would have run and expected. Each line is a record: a kind, then fields in hexadecimal.
#
# usage: tclsh stap_drivers.tcl TESTSUITE DRIVER

lassign $argv suite driver
set box [interp create -safe]

proc record {kind args} {
    set fields {}
    foreach field $args {
        lappend fields "x[binary encode hex [encoding convertto utf-8 $field]]"
    }
    puts "$kind [join $fields]"
}
interp alias $box record {} record
interp alias $box file {} apply {{verb args} {
    expr {$verb in {dirname rootname tail join} ? [file $verb {*}$args] : 0}
}}

$box eval [list set srcdir $suite]
$box eval [list set subdir [file dirname $driver]]
$box eval {
    set all_pass_string "systemtap test success\r\n"
    proc installtest_p {} { return 1 }
    proc get_runtime_list {} { return {{}} }
    proc unknown {args} { return 0 }
    proc stap_run2 {args} { record exact $::result_string {*}$args }
    proc stap_run3 {name args} { stap_run2 {*}$args }
    proc stap_run_exact {name args} { stap_run2 {*}$args }
    proc stap_run_binary {args} { record hex $::result_string {*}$args }
    proc stap_run {name {load ""} {pattern ""} args} { record handshake $pattern $load {*}$args }
    proc run_cmd_2way {command out err} {
        uplevel [list set $out STDOUT]
        uplevel [list set $err ""]
        record command $command
        return STATUS
    }
    proc is {name got wanted} { record is $got $wanted }
    proc isnt {name got unwanted} { record isnt $got $unwanted }
}

set channel [open $suite/$driver]
fconfigure $channel -encoding utf-8
catch {$box eval [read $channel]}

#%Module1.0
# For Lmod and Environment Modules. You can copy this file to any folder of MODULEPATH.
# The prefix is read from the next line, where it is quoted as for a shell.
# prefix: @PREFIX@
# Text is taken in the encoding of the output, so that its bytes stay the same in any locale.
# Lmod's built-in Tcl, which is no tclsh, always gives UTF-8.
set encoding utf-8
if {[string match *tclsh* [info nameofexecutable]]} {
    set encoding [fconfigure stdout -encoding]
}
set file [open $ModulesCurrentModulefile]
fconfigure $file -encoding $encoding
regexp -line {^# prefix: '(.*)'$} [read $file] line quoted
close $file
set prefix [string map [list {'\''} {'}] $quoted]

module-whatis "An environment that gapcrate has installed"
#@ path
prepend-path PATH [file join $prefix @TCL_FOLDER@]
#@ end
prepend-path PATH [file join $prefix bin]
#@ each
setenv VARIABLE [file join $prefix @TCL_FOLDER@]
#@ end
#@ env
setenv VARIABLE @VALUE@
#@ end

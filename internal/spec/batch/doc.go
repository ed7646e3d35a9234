// Package batch reads scripts with #SBATCH or #OAR lines, and says what a job of such a script sees.
//
// Each manager has one table of options. An option is honoured, is named as having no effect, or is refused.
package batch

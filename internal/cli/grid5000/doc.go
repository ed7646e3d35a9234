// Package grid5000 turns a checkout of Grid'5000's reference repository into a
// grid file. It reads files only, and contacts none of the hosts that they name.
package grid5000

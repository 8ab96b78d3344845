#!/bin/sh
# Installs PyTorch's CPU build, ahead of Vouch. On Linux, pip would otherwise take the CUDA build, which brings
# several GB of libraries that Vouch does not use.
#
# Usage: sh install-torch.sh [path to pip]
set -eu

# A company can point this at its mirror.
: "${TORCH_INDEX_URL:=https://download.pytorch.org/whl/cpu}"

# The ordinary build for macOS has no CUDA.
[ "$(uname -s)" = Linux ] || exit 0

pip=${1:-pip}
torch=$(grep '^torch==' "$(dirname "$0")/constraints.txt")

# PyTorch's own dependencies come later, with Vouch's, at their pinned versions.
install() { "$pip" install -qq --no-compile --no-deps "$@"; }

# First where pip already looks, since a machine with its own mirror or folder of wheels may reach nothing else.
install --retries 0 "$torch+cpu" 2> /dev/null && exit 0
install --retries 1 --timeout 15 --index-url "$TORCH_INDEX_URL" "$torch" && exit 0

cat >&2 << END
PyTorch's CPU build could not be installed, so pip will take the CUDA build. That works, but downloads several GB.
To avoid it, press Ctrl-C, set TORCH_INDEX_URL to a mirror of PyTorch's CPU index, and try again.
END

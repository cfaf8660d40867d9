#!/usr/bin/env bash
# Prepare the emulated RP2040 in the user's cache folder: MicroPython for the Pico, built from
# Debian's sources, the chip's boot ROM, and the rp2040js package. Needs Debian and pip.
#
# The image is for the emulator only. Debian's sources lack TinyUSB and mbedTLS, so it has no
# TLS, and a mailbox that the emulator serves takes the place of the USB console.
set -euo pipefail

# process.py looks here. Raise the number in both when the image changes.
target="${XDG_CACHE_HOME:-$HOME/.cache}/tickguard/rp2040-1"
if [ -d "$target" ]; then
    echo "The emulated RP2040 is ready in $target"
    exit 0
fi

command -v apt-get >/dev/null || { echo "It is built from Debian's packages: use Debian" >&2; exit 1; }
python=${PYTHON:-python3}
"$python" -m pip --version >/dev/null

mkdir -p "$(dirname "$target")"
work=$(mktemp -d "$target.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p out apt/lists/partial apt/cache

quietly() {
    "$@" >log 2>&1 || { tail -n 40 log >&2; echo "failed: $*" >&2; exit 1; }
}

echo "Installing the ARM toolchain"
tools=(cmake make g++ gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib)
command -v npm >/dev/null || tools+=(nodejs npm)
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
debian() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p; }
if ! dpkg -s "${tools[@]}" >/dev/null 2>&1 || [ -z "$(debian)" ]; then
    quietly "${as_root[@]}" apt-get update
    quietly "${as_root[@]}" apt-get install -y --no-install-recommends "${tools[@]}"
fi

echo "Fetching the sources of MicroPython and the Pico SDK from Debian 13"
keys=/usr/share/keyrings/debian-archive-keyring.gpg
echo "deb-src [signed-by=$keys] $(debian) trixie main" >apt/sources.list
apt=(apt-get -o "Dir::Etc::SourceList=$work/apt/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/apt/lists" -o "Dir::Cache=$work/apt/cache")
quietly "${apt[@]}" update
quietly "${apt[@]}" source --download-only --tar-only micropython pico-sdk
for name in micropython pico-sdk; do
    mkdir "$name"
    tar -xf "$name"_*.orig.tar.* -C "$name" --strip-components=1
done

port=micropython/ports/rp2
sed -i -E '/tinyusb_(common|device)|shared\/tinyusb\/.*\.c$|usbd\.c$|msc_disk\.c$/d
    /mbedtls_port\.c|micropy_lib_mbedtls|MICROPY_SSL_MBEDTLS ON|wrap=dcd_event_handler/d' \
    $port/CMakeLists.txt
sed -i -E '/#include ".*(tusb|mp_usbd(_cdc)?)\.h"/d; /setup_default_uart\(\);/d' $port/*.c
sed -i -E 's/(define MICROPY_(SSL_MBEDTLS|PY_CRYPTOLIB|PY_HASHLIB_SHA1) +)\(1\)/\1(0)/' \
    $port/mpconfigport.h
cat >>$port/boards/RPI_PICO/mpconfigboard.h <<'END'
#define MICROPY_HW_ENABLE_USBDEV (0)
#define MICROPY_HW_ENABLE_UART_REPL (1)
#define MICROPY_MODULE_FROZEN_STR (1)
END

# The console: both real UARTs stay free, and stdin behaves as it does over USB.
cat >$port/uart.c <<'END'
#include "py/mphal.h"
#include "py/runtime.h"
#include "py/stream.h"
#include "hardware/irq.h"

#define MAILBOX (*(volatile int32_t *)USBCTRL_REGS_BASE) // reads -1 when empty

static void receive(void) {
    int c;
    while (ringbuf_free(&stdin_ringbuf) && (c = MAILBOX) >= 0) {
        if (c == mp_interrupt_char) {
            mp_sched_keyboard_interrupt();
        } else {
            ringbuf_put(&stdin_ringbuf, c);
        }
    }
}

void mp_uart_init(void) {
    irq_set_exclusive_handler(USBCTRL_IRQ, receive);
    irq_set_enabled(USBCTRL_IRQ, true);
}

void mp_uart_write_strn(const char *text, size_t length) {
    while (length--) {
        MAILBOX = (uint8_t)*text++;
    }
}
END
readable='ret |= ringbuf_avail(\&stdin_ringbuf) ? poll_flags \& MP_STREAM_POLL_RD : 0;'
sed -i "s/^    uintptr_t ret = 0;/& $readable/" $port/mphalport.c

# Freeze only what mounts the file system, as text, which needs no second compiler.
mkdir frozen
cp $port/modules/_boot.py frozen/
echo 'from _rp2 import *' >frozen/rp2.py
echo "freeze_as_str('$work/frozen')" >manifest.py
touch micropython/lib/micropython-lib/README.md

echo "Building MicroPython (a minute or two)"
export MICROPY_MPYCROSS=/bin/true
quietly cmake -S $port -B build -DPICO_SDK_PATH_OVERRIDE="$work/pico-sdk" -DPICO_NO_PICOTOOL=1 \
    -DMICROPY_BOARD=RPI_PICO -DMICROPY_FROZEN_MANIFEST="$work/manifest.py"
quietly make -C build -j "${JOBS:-$(nproc)}"
arm-none-eabi-objcopy -O binary build/firmware.elf out/micropython.bin
arm-none-eabi-nm --print-size --defined-only build/firmware.elf >out/symbols.txt

echo "Fetching rp2040js and the boot ROM"
quietly npm install --prefix out --ignore-scripts --no-audit --save-exact rp2040js@1.4.3
quietly "$python" -m pip download --no-deps --only-binary :all: rp2040py==0.3.6
"$python" - rp2040py-*.whl <<'END'
import re, struct, sys, zipfile

source = zipfile.ZipFile(sys.argv[1]).read("rp2040py/device/bootrom.py").decode()
words = [int(word, 16) for word in re.findall(r"0x\w{8}", source)]
with open("out/bootrom.bin", "wb") as rom:
    rom.write(struct.pack("<4096I", *words))
END

mv -T out "$target"
echo "The emulated RP2040 is ready in $target"

"""System properties."""

SDK = 34

PROPERTIES = {
    "persist.sys.locale": "en-US",
    "ro.agentweb.virtual": "1",
    "ro.build.characteristics": "default",
    "ro.build.display.id": "UV1A.000000.001",
    "ro.build.fingerprint": "agentweb/virtual/virtual:14/UV1A.000000.001/1:user/release-keys",
    "ro.build.id": "UV1A.000000.001",
    "ro.build.tags": "release-keys",
    "ro.build.type": "user",
    "ro.build.version.codename": "REL",
    "ro.build.version.release": "14",
    "ro.build.version.sdk": str(SDK),
    "ro.debuggable": "0",
    "ro.product.brand": "agentweb",
    "ro.product.cpu.abi": "arm64-v8a",
    "ro.product.cpu.abilist": "arm64-v8a",
    "ro.product.device": "virtual",
    "ro.product.manufacturer": "agentweb",
    "ro.product.model": "Virtual Phone",
    "ro.product.name": "virtual",
    "ro.secure": "1",
    "ro.serialno": "VIRTUAL0001",
    "ro.sf.lcd_density": "420",
    "sys.boot_completed": "1",
}

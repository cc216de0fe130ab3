package android.os;

import java.io.IOException;

public final class Debug {
    /** The virtual phone says when the debugger has settled. */
    static void waitForDebugger() throws IOException {
        System.out.println("waiting for the debugger");
        String message;
        do {
            message = Looper.MESSAGES.readLine();
            System.out.println("handled");
        } while (message != null && !message.equals("settled"));
    }
}

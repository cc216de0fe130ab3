package android.os;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** Stands in for Android's main loop. Its messages are the lines that the virtual phone writes. */
public final class Looper {
    public interface Handler {
        void onClick(String id);
    }

    static final BufferedReader MESSAGES = new BufferedReader(new InputStreamReader(System.in));

    public static void loop(Handler handler) throws IOException {
        if (Boolean.getBoolean("wait")) Debug.waitForDebugger();
        handler.onClick("create");
        for (String message; (message = MESSAGES.readLine()) != null; ) {
            // A View acknowledges the touch first and runs its listener afterwards. Compose does not.
            boolean isPosted = message.equals("click posted");
            if (isPosted) System.out.println("handled");
            try {
                if (message.startsWith("click ")) handler.onClick(message.substring(6));
            } catch (RuntimeException observed) {
                throw observed;
            }
            if (!isPosted) System.out.println("handled");
        }
        Runtime.getRuntime().halt(0);
    }
}

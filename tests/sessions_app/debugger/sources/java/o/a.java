package o;

/** Written as R8 would leave it. mapping.txt, beside the programs, depends on these line numbers. */
public class a {
    int b = 20;
    b c = new b();

    public void a(int p) {
        int q = p + 1;
        q = q * b;
        q = q - 1;
        q = q + c.a(p);
        System.out.println("charged " + q);
    }
}

class b {
    String a = "standard";

    int a(int p) {
        if (p == 0) throw new c();
        return 100 / p;
    }
}

class c extends RuntimeException {}

package com.example.shop;

import java.util.*;
import java.util.concurrent.*;

class Values {
    enum State { OPEN, PAID }

    static class Node {
        String name;
        Node next;

        Node(String name) {
            this.name = name;
        }

        @Override
        public String toString() {
            if (name.equals("slow")) Shop.sleep(9000);
            throw new UnsupportedOperationException();
        }
    }

    static class Wide {
        int a, b, c, d, e, f, g, h, i, j, k = 11, l = 12;
    }

    final Map<String, Object> lists = new LinkedHashMap<>();
    final Map<String, Object> maps = new LinkedHashMap<>();

    void look() {
        boolean flag = true;
        byte small = -8;
        char letter = 'é';
        long big = 9_007_199_254_740_993L;
        float ratio = 0.1f;
        double nothing = Double.NaN;
        String text = "a \"quoted\"\nline \0 \uD83D\uDE00 <b>";
        String lengthy = "x".repeat(5000);
        String absent = null;
        Integer boxed = 42;
        State state = State.PAID;
        int[] numbers = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8};
        Node ring = new Node("first");
        ring.next = new Node("slow");
        ring.next.next = ring;
        Wide wide = new Wide();
        Map<String, Integer> stock = new HashMap<>();
        for (int each = 0; each < 5000; each++) stock.put("item" + each, each);
        Map<State, Long> byState = new HashMap<>(Map.of(State.OPEN, 1L));
        String[][][] cube = new String[10][10][10];
        for (String[][] plane : cube) for (String[] row : plane) Arrays.fill(row, lengthy);
        fill();
        System.out.println("looked"); // @values
    }

    /** Each list holds "a" and "b", and each map those with 1 and 2. */
    private void fill() {
        List<String> ab = List.of("a", "b");
        Deque<String> wrapped = new ArrayDeque<>(List.of("b"));
        wrapped.addFirst("a");
        for (Object each : new Object[] {
            ab, Arrays.asList("a", "b"), new ArrayList<>(ab), new LinkedList<>(ab), new Vector<>(ab), wrapped,
            new CopyOnWriteArrayList<>(ab), new HashSet<>(ab), new LinkedHashSet<>(ab), new TreeSet<>(ab),
            Collections.unmodifiableList(new ArrayList<>(ab)), Collections.synchronizedSet(new HashSet<>(ab)),
        }) lists.put(each.getClass().getName(), each);
        Map<String, Integer> pairs = Map.of("a", 1, "b", 2);
        for (Object each : new Object[] {
            pairs, new HashMap<>(pairs), new LinkedHashMap<>(pairs), new TreeMap<>(pairs),
            new ConcurrentHashMap<>(pairs), Collections.unmodifiableMap(new TreeMap<>(pairs)),
        }) maps.put(each.getClass().getName(), each);
    }
}

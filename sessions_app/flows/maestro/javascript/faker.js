// The part of Datafaker, Maestro's `faker`, that flows use most. The inputRandom commands use it too.
globalThis.faker = (() => {
  "use strict";

  /** @type {(low: number, beyond: number) => number} */
  const between = (low, beyond) => low + Math.floor(Math.random() * (beyond - low));
  /** @type {(choices: string) => () => string} */
  const oneOf = (choices) => () => choices.split(",")[between(0, choices.split(",").length)];
  /** @type {(alphabet: string, count: number) => string} */
  const drawn = (alphabet, count) => Array.from({ length: count }, () => alphabet[between(0, alphabet.length)]).join("");
  const letters = (count = 8) => drawn("abcdefghijklmnopqrstuvwxyz", count);
  const digits = (count = 8) => drawn("0123456789", count);

  const firstName = oneOf("Alice,Amir,Bruno,Chen,Clara,Diego,Elena,Farah,Hugo,Ines,Jonas,Kenji,Lena,Maya,Noah,Priya");
  const lastName = oneOf("Adams,Berg,Costa,Diaz,Evans,Fischer,Gupta,Haddad,Ito,Jensen,Kim,Lopez,Moreau,Novak,Rossi");
  const fullName = () => `${firstName()} ${lastName()}`;
  const city = oneOf("Accra,Austin,Bergen,Cairo,Dublin,Hanoi,Lima,Lisbon,Lyon,Osaka,Perth,Porto,Pune,Quito,Turin");
  const country = oneOf("Brazil,Canada,Chile,Egypt,France,Ghana,India,Italy,Japan,Kenya,Mexico,Norway,Peru,Spain");
  const word = oneOf("amet,culpa,dolor,elit,enim,ipsum,labore,lorem,magna,minim,nisi,sed,tempor,velit,veniam");
  const username = () => `${firstName()}.${letters(8)}`.toLowerCase();
  // Mail to this domain reaches nobody.
  const emailAddress = () => `${username()}@example.com`;
  const phoneNumber = () => `202-555-01${digits(2)}`;
  const uuid = () => [8, 4, 3, 3, 12].map((n, at) => ["", "", "4", "8", ""][at] + drawn("0123456789abcdef", n)).join("-");

  /** An object whose missing members say what there is. */
  function listed(/** @type {string} */ name, /** @type {object} */ members) {
    return new Proxy(members, {
      get(target, key) {
        if (key in target || typeof key === "symbol") return target[key];
        const suggestion = `${name} has only ${Object.keys(target).join(", ")}.`;
        throw Object.assign(new TypeError(`${name}.${key} is not available.`), { suggestion });
      },
    });
  }

  const providers = {
    name: { firstName, lastName, fullName, name: fullName, username },
    internet: { emailAddress, safeEmailAddress: emailAddress, username, uuid, password: () => letters(8) + digits(4) },
    address: { city, cityName: city, country, zipCode: () => digits(5), streetAddress: () => `${between(1, 999)} ${lastName()} Street` },
    country: { name: country },
    color: { name: oneOf("black,blue,brown,cyan,gold,green,grey,indigo,olive,orange,pink,purple,red,teal,white,yellow") },
    phoneNumber: { phoneNumber, cellPhone: phoneNumber },
    number: { digits, digit: () => digits(1), randomDigit: () => between(0, 10), numberBetween: between },
    lorem: { word, characters: letters, sentence: (count = 6) => `${Array.from({ length: count }, word).join(" ")}.` },
    text: { text: letters },
  };
  const entries = Object.entries(providers).map(([name, members]) => [name, () => listed(`faker.${name}()`, members)]);
  return listed("faker", Object.fromEntries(entries));
})();

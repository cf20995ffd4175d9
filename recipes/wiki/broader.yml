# Each type, and the narrower types that it holds. Model-written, from the commonest nouns in the
# passages' definitions. A noun that is not listed here is no type.
# A two-word entry overrides its last word: a "radio station" is no building, as a "station" is.

person: athlete, coach, artist, politician, scholar, businessperson, journalist, religious leader,
  military person, lawyer, royalty, activist, criminal, physician, engineer, architect, inventor,
  explorer, astronaut, pilot, aviator, teacher, educator, chef, farmer, philanthropist, socialite,
  referee, umpire, presenter, model, official, police officer, spokesperson, programmer
athlete: player, footballer, runner, wrestler, skater, golfer, driver, skier, pitcher, swimmer,
  biathlete, racer, gymnast, cricketer, cyclist, boxer, sprinter, jumper, linebacker, luger, back,
  end, baseman, receiver, tackle, forward, quarterback, shooter, midfielder, canoeist, snowboarder,
  outfielder, goaltender, curler, thrower, defenceman, defenseman, lineman, cornerback, defender,
  weightlifter, rower, winger, goalkeeper, guard, fielder, judoka, jockey, fencer, striker, sailor,
  bobsledder, catcher, triathlete, hurdler, diver, punter, placekicker, fullback, rider, infielder,
  shortstop, archer, equestrian, fighter, sportsman, pentathlete, kayaker, grandmaster,
  martial artist, medalist, medallist, hurler, sportswoman
coach: manager, trainer, head coach, football manager
artist: actor, musician, writer, filmmaker, painter, sculptor, photographer, designer, dancer,
  comedian, illustrator, animator, cartoonist, choreographer, entertainer, performer, printmaker
actor: actress
musician: singer, songwriter, composer, singer-songwriter, rapper, pianist, guitarist, conductor,
  arranger, lyricist, saxophonist, vocalist, drummer, multi-instrumentalist, bandleader, bassist,
  violinist, cellist, baritone, recording artist, trumpeter, soprano, tenor, organist, percussionist, record producer, disc jockey
writer: author, novelist, poet, playwright, screenwriter, essayist, dramatist, critic, translator,
  humorist, librettist, satirist, biographer
filmmaker: director, producer, cinematographer, film director, film producer
politician: statesman, diplomat, president, minister, prime minister, senator, governor, mayor,
  legislator, ambassador, chancellor, representative, political leader, party politician
official: civil servant, administrator, commissioner, public servant, secretary
scholar: scientist, professor, academic, historian, philosopher, economist, researcher, lecturer,
  linguist, sociologist, anthropologist, archaeologist, psychologist, theorist, analyst
scientist: physicist, mathematician, chemist, biochemist, astronomer, geologist, biologist,
  naturalist, zoologist, microbiologist, astrophysicist, virologist, primatologist,
  cosmologist, geneticist, neuroscientist, botanist, paleontologist
businessperson: businessman, businesswoman, entrepreneur, executive, investor, banker, magnate,
  financier, industrialist, chairman, billionaire, restaurateur, executive officer, consultant
journalist: editor, reporter, columnist, correspondent, commentator, broadcaster, anchor,
  sportscaster, publisher
presenter: host, personality, announcer
religious leader: bishop, archbishop, priest, cardinal, pope, clergyman, cleric, theologian, pastor,
  monk, prelate, missionary, evangelist, rabbi, imam, preacher, saint
military person: soldier, officer, general, commander, admiral, colonel, veteran, ace, warlord
lawyer: attorney, judge, jurist, barrister, justice, prosecutor
royalty: king, queen, emperor, prince, princess, monarch, pharaoh, ruler, nobleman, aristocrat,
  peer, consort
activist: campaigner, advocate, reformer, unionist, revolutionary, dissident, conservationist,
  humanitarian, whistleblower, feminist
criminal: killer, murderer, mobster, gangster, terrorist, felon, militant, drug lord
physician: nurse, doctor, surgeon, psychiatrist

organization: company, sports organization, educational institution, government body, political party,
  media outlet, band, military unit, nonprofit organization, international organization,
  militant group, religious organization, association, society, institution, institute, union,
  movement, federation, body, group, trade union, fraternity, alliance, coalition, think tank,
  research center, governing body, financial institution, police service, fire service
company: corporation, manufacturer, airline, bank, conglomerate, subsidiary, firm, retailer, chain,
  provider, operator, developer, distributor, publisher, maker, producer, business, enterprise,
  brewery, utility, venture, record label, label, film studio, animation studio, contractor,
  services group, media group, insurer, automaker, supplier, stock exchange, railroad, carmaker,
  marque, supermarket, department store, reinsurer, banking group, insurance group, fashion house,
  shipping line, cruise line, building society
airline: flag carrier, cost carrier, low-cost carrier
sports organization: sports team, league, athletic conference, football association, league system
sports team: team, club, squad, side, football program, basketball program, basketball franchise,
  football franchise, baseball franchise, hockey franchise
educational institution: university, college, school, academy, seminary, research university
government body: agency, ministry, government department, executive department, authority, council,
  committee, commission, board, bureau, court, legislature, parliament, assembly, government,
  cabinet, central bank, police force, legislative body, upper house, lower house, tribunal,
  intelligence service, public body, federal department, police department
political party: party, political alliance, political movement, political coalition
media outlet: newspaper, magazine, broadcaster, television station, radio station, channel,
  television network, radio network, sports network, news network, broadcasting network, website,
  news agency, news service, daily, broadsheet, journal, publication, tabloid, media company, broadcasting company
band: duo, trio, quartet, orchestra, choir, ensemble, music group, hop group, girl group, rock group,
  vocal group, pop group, musical group, singing group
military unit: regiment, squadron, battalion, brigade, corps, army, navy, force, command, formation,
  infantry division, unit, service branch, warfare branch
nonprofit organization: charity, foundation, non-profit organization, non-governmental organization,
  not-for-profit organization, charitable organization, rights organization, advocacy group,
  advocacy organization, environmental organization, humanitarian organization
international organization: intergovernmental organization, specialized agency, economic union,
  military alliance, regional organization, continental union, political union
militant group: militia, paramilitary organization, paramilitary group, terrorist organization,
  terrorist group, militant organization, rebel group, guerrilla group, military organization,
  jihadist group, gang, cartel
religious organization: diocese, archdiocese, denomination, congregation, religious order

place: country, settlement, administrative region, natural feature, region, area, continent, park
country: sovereign state, transcontinental country, nation, republic, kingdom, empire, monarchy, island country, city-state
settlement: city, town, village, municipality, commune, comune, suburb, locality, hamlet, community,
  neighborhood, township, borough, parish, census-designated place, county seat, seat, burgh, dong, ward
city: capital, metropolis
administrative region: state, province, county, district, territory, prefecture, canton, governorate,
  constituency, electorate, colony, regency, oblast, autonomous community, autonomous region,
  federal subject, administrative division, electoral division, voivodeship, emirate, duchy
natural feature: mountain, island, body of water, peninsula, valley, forest, desert, glacier, cave,
  plain, crater, headland, basin, beach
mountain: peak, volcano, stratovolcano, hill, ridge, massif, summit, mountain range, mountain pass
island: archipelago, atoll
body of water: river, lake, sea, ocean, bay, tributary, stream, reservoir, strait, inlet, estuary,
  waterfall, gulf, canal
park: national park, state park, reserve, garden

facility: building, sports venue, airport, station, transport route, power station, dam, mine, port,
  seaport, base, prison, cemetery, farm, plant, factory, amusement park, theme park, coaster, zoo,
  monument, lighthouse, square, resort, camp, archaeological site, observatory
building: house, church, museum, theater, skyscraper, castle, temple, hotel, mall, shopping center,
  cathedral, hospital, mosque, library, tower, hall, shrine, restaurant, casino, chapel, monastery,
  fort, fortress, mansion, abbey, basilica, palace, residence, home, opera house, gallery, synagogue
sports venue: stadium, arena, ground, venue, racetrack, race track, racing circuit, golf course,
  ballpark, baseball park, racecourse
airport: airfield, aerodrome
transport route: road, highway, street, route, bridge, tunnel, railway, railway line, transit line,
  rail line, transit system, motorway, trail

creative work: film, television show, musical work, written work, video game, artwork, play, musical
film: movie, documentary, cartoon
television show: series, sitcom, show, telenovela, miniseries, episode, television program, drama,
  soap opera, serial, anime
musical work: album, song, single, opera, composition, soundtrack, symphony, ballad, anthem
written work: book, novel, poem, story, novella, manga, manga series, book series, novel series,
  comic strip, essay, memoir, anthology, manuscript, tale, treatise
video game: arcade game, adventure game, role-playing game, platform game, fighting game,
  action game, computer game, puzzle game, racing game, first-person shooter, game series,
  action-adventure game, strategy game
artwork: painting, sculpture, statue, portrait

product: vehicle, software, weapon, device, food, drink, brand, engine, musical instrument, toy,
  board game, card game, garment
vehicle: car, automobile, truck, motorcycle, aircraft, ship, locomotive, train, tank, spacecraft,
  rocket, satellite, bus
aircraft: airliner, bomber, helicopter, glider, biplane, fighter
ship: boat, vessel, corvette, destroyer, frigate, submarine, cruiser, battleship, sloop, liner, ferry,
  minesweeper, aircraft carrier, schooner, steamer
software: operating system, application, browser, programming language, computer program,
  management system, framework, game engine, file system, search engine
weapon: gun, rifle, pistol, missile, cartridge, bomb
device: medical device, console, smartphone, phone, computer, camera, machine, microprocessor, telescope, tool
food: dish, cheese, candy, dessert, bread, sauce, soup, cake, pastry, fruit, vegetable
drink: beverage, cocktail, beer, wine, liqueur
musical instrument: instrument
garment: clothing, dress, hat

event: sports event, armed conflict, election, festival, ceremony, disaster, attack, protest,
  conference, pageant, contest, expedition, mission, spaceflight, holiday, scandal, concert tour
sports event: tournament, competition, championship, race, match, season, marathon, football game,
  bowl game, multi-sport event, cup, basketball game, championship game
armed conflict: war, battle, conflict, siege, military operation, military campaign, rebellion,
  invasion, revolution
election: referendum
disaster: earthquake, hurricane, cyclone, storm, flood, accident, typhoon, eruption
attack: shooting, bombing, massacre

concept: award, language, currency, law, genre, sport, religion, field of study, method, theory,
  degree, rank, ideology, format, standard, protocol, measure, dance, period
award: accolade, prize, trophy, medal, decoration, honor
language: dialect
law: treaty, agreement, statute, legislation, act, convention, amendment
genre: subgenre, music genre, literary genre, style
field of study: discipline, science, study, branch
method: technique, algorithm, process, procedure, practice, therapy

living thing: animal, species, genus, subspecies, tree, flowering plant, fungus, bacterium, virus
animal: bird, fish, mammal, breed, horse, racehorse, dog, monkey, primate, insect, dinosaur
substance: chemical compound, chemical element, drug, protein, material, mineral, metal, alloy
chemical compound: compound, acid, salt, ester, dye, steroid
drug: medication, antibiotic, vaccine, stimulant
protein: enzyme, hormone, gene, receptor
medical condition: disease, disorder, syndrome, infection, cancer, condition, symptom
body part: organ, muscle, bone, artery, nerve, cell, tissue, organelle
astronomical object: star, planet, asteroid, galaxy, nebula, comet, constellation, natural satellite,
  moon
fictional character: character, superhero, supervillain, protagonist, mascot, deity, god, goddess
group of people: ethnic group, people, tribe, clan, dynasty

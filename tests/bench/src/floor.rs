//! The baseline, or floor: the simplest actix-web-actors server for this game. It is one process,
//! and stores nothing.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

use actix::{Actor, Addr, AsyncContext, Handler, StreamHandler};
use actix_web::web::{self, Data, Path, Payload};
use actix_web::{App, HttpRequest, HttpServer};
use actix_web_actors::ws;
use picas_protocol::{Command, Done, MatchId, MatchStatus, Message, Phase, Request};
use picas_rules::{Answer, Code, Format, Row};

use crate::protocol::{CLOCK_MS, SECRET};

type Rooms = RefCell<HashMap<MatchId, Rc<RefCell<Room>>>>;

struct Room {
    sockets: Vec<Addr<Socket>>,
    rows: [Vec<Code>; 2],
    secret: Code,
    since: Instant,
    at: MatchStatus,
}

struct Socket {
    room: Rc<RefCell<Room>>,
    seat: usize,
}

struct Text(String);

impl actix::Message for Text {
    type Result = ();
}

impl Actor for Socket {
    type Context = ws::WebsocketContext<Self>;

    fn started(&mut self, ctx: &mut Self::Context) {
        let sockets = &mut self.room.borrow_mut().sockets;
        self.seat = sockets.len();
        sockets.push(ctx.address());
        ctx.text("seated");
    }
}

impl Handler<Text> for Socket {
    type Result = ();

    fn handle(&mut self, Text(text): Text, ctx: &mut Self::Context) {
        ctx.text(text);
    }
}

impl StreamHandler<Result<ws::Message, ws::ProtocolError>> for Socket {
    fn handle(&mut self, frame: Result<ws::Message, ws::ProtocolError>, ctx: &mut Self::Context) {
        let Ok(ws::Message::Text(text)) = frame else { return };
        let Ok(Request { id: Some(id), command: Command::Guess { index, digits, .. } }) =
            Request::parse(&text)
        else {
            return;
        };
        let (room, seat, code) =
            (&mut *self.room.borrow_mut(), self.seat, digits.0.parse().unwrap());
        assert!(room.at.turn == Some(seat as u8) && room.rows[seat].len() as u64 == index);
        room.rows[seat].push(code);
        room.at.clocks_ms[seat] -=
            std::mem::replace(&mut room.since, Instant::now()).elapsed().as_millis() as u64;
        (room.at.seq, room.at.turn, room.at.running) =
            (room.at.seq + 1, Some(1 - seat as u8), [seat == 1, seat == 0]);
        let row = Row { index, code, answer: Answer::new(room.secret, code, Format::Positional) };
        let encode = |message| serde_json::to_string::<Message>(&message).unwrap();
        let event = encode(Message::Guessed { at: room.at, seat: seat as u8, row: (&row).into() });
        ctx.text(&*event);
        ctx.text(encode(Message::Ok { id, done: Done::default() }));
        room.sockets[1 - seat].do_send(Text(event));
    }
}

/// Prints its address. The first socket at `/MATCH` moves first.
pub async fn serve() {
    let join =
        async |rooms: Data<Rooms>, id: Path<MatchId>, request: HttpRequest, body: Payload| {
            let at = MatchStatus {
                r#match: *id,
                seq: 0,
                phase: Phase::Playing,
                turn: Some(0),
                clocks_ms: [CLOCK_MS; 2],
                running: [true, false],
                grace_left: [None; 2],
            };
            let (sockets, rows) = Default::default();
            let room =
                Room { sockets, rows, secret: SECRET.parse().unwrap(), since: Instant::now(), at };
            let room = rooms.borrow_mut().entry(*id).or_insert(Rc::new(room.into())).clone();
            ws::start(Socket { room, seat: 0 }, &request, body)
        };
    let app = move || {
        App::new().app_data(Data::new(Rooms::default())).route("/{id}", web::get().to(join))
    };
    let server = HttpServer::new(app).workers(1).tcp_nodelay(true).bind("127.0.0.1:0").unwrap();
    println!("{}", server.addrs()[0]);
    server.run().await.unwrap();
}
